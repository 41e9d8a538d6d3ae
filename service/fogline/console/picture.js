// <live-picture>: fetched only while it is on screen, and again whenever its `version` changes.

import { request } from "./api.js";
import { h } from "./dom.js";
import { clock, figure, joined } from "./words.js";

const MOST_AT_ONCE = 3; // A browser opens six connections, and the overview must always get one.
const RETRY_MS = 5000;
const waiting = new Set();
let loading = 0;

function loadNext() {
  for (const picture of waiting) {
    if (loading >= MOST_AT_ONCE) return;
    waiting.delete(picture);
    loading += 1;
    picture.load().finally(() => {
      loading -= 1;
      picture.consider();
      loadNext();
    });
  }
}

const screen = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      target.isNear = isIntersecting;
      target.consider();
    }
  },
  { rootMargin: "200px" },
);

/** A picture, with the farthest visible region of its reading outlined. Rejects if it cannot be shown. */
export async function framed(blob, alt, region) {
  const image = h("img", { src: URL.createObjectURL(blob), alt });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const frame = h("span", { class: "frame", style: { "--shape": image.width / image.height } }, image);
  if (region) {
    const [left, top, right, bottom] = region;
    const inset = [top, 1 - right, 1 - bottom, left].map((part) => `${100 * part}%`).join(" ");
    frame.append(h("span", { class: "region", title: "Farthest visible region", style: { inset } }));
  }
  return frame;
}

class LivePicture extends HTMLElement {
  static observedAttributes = ["path", "version"];
  /** The picture on the screen, with the time and the reading that came with it. */
  shown = null;
  isNear = false;
  #tried = null;
  #isLoading = false;

  connectedCallback() {
    screen.observe(this);
  }

  disconnectedCallback() {
    screen.unobserve(this);
    this.isNear = false;
    this.consider();
  }

  attributeChangedCallback() {
    this.consider();
  }

  get #wanted() {
    return `${this.getAttribute("path")} ${this.getAttribute("version")}`;
  }

  consider() {
    if (!this.isNear || this.#isLoading || this.#tried === this.#wanted) return waiting.delete(this);
    waiting.add(this);
    queueMicrotask(loadNext);
  }

  async load() {
    this.#isLoading = true;
    this.#tried = this.#wanted;
    try {
      await this.#draw(await request(this.getAttribute("path")));
    } catch (error) {
      this.shown = null;
      const why = error.status === 404 ? this.getAttribute("missing") : "The picture did not load";
      this.replaceChildren(h("span", { class: "missing" }, why));
      if (error.status !== 404) setTimeout(() => this.#retry(), RETRY_MS);
    }
    this.#isLoading = false;
  }

  #retry() {
    this.#tried = null;
    this.consider();
  }

  async #draw({ blob, headers }) {
    const reading = JSON.parse(headers.get("Fogline-Reading"));
    const time = reading?.time ?? headers.get("Last-Modified");
    const isFull = this.hasAttribute("full");
    const frame = await framed(blob, this.getAttribute("alt"), isFull && reading?.region);
    const alone = isFull && reading && `this picture alone: ${figure(reading) ?? reading.reason}`;
    const caption = joined(time && clock(time), alone);
    this.replaceChildren(frame, caption && h("span", { class: "caption" }, caption));
    this.shown = { blob, reading, time };
  }
}

customElements.define("live-picture", LivePicture);

export const picture = (path, properties) =>
  h("live-picture", { "data-key": path, path, missing: "No picture", ...properties });
