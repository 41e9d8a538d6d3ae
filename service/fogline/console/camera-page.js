// One camera: its picture beside its clear view, its alert, its last day and its state.

import { alertCard, notice } from "./alerts.js";
import { address, ask, cameraPath } from "./api.js";
import { removeCamera, setPaused } from "./camera-actions.js";
import { Chart, DAY_MS } from "./chart.js";
import { adminButton, operatorButton } from "./dialog.js";
import { h, redraw } from "./dom.js";
import { cameraById, live } from "./live.js";
import { badge } from "./looks.js";
import { picture } from "./picture.js";
import { review } from "./review.js";
import { ago, clock, figure, joined, metres, nameOf, placeOf, stateOf, trendOf } from "./words.js";

const PICTURE_EVERY_MS = 3000;
const REFERENCE_EVERY_MS = 30_000;
const WHOLE_HISTORY_EVERY_MS = 600_000; // The service thins old readings, and a page may stay open for days.
const USUAL_REFRESH_S = 600;
const REFERENCES = { learning: "Still being learnt for this view and light", ready: "Learnt" };

export class CameraPage {
  #chart = new Chart();
  #points = [];
  #epoch = null;
  #details = null;
  #fault = null;
  #askedFor = null;
  #isAsking = false;

  constructor(id) {
    this.id = id;
    this.path = cameraPath(id);
  }

  view() {
    const camera = cameraById(this.id);
    const back = h("a", { class: "back", href: "#/" }, "\u2190 Overview");
    if (!camera) return [back, h("p", { class: "empty" }, `There is no camera with the id ${this.id}.`)];
    this.#update();
    return h(
      "div",
      { class: "camera", "data-key": this.id },
      back,
      this.#heading(camera),
      camera.alert && alertCard(camera),
      notice(camera),
      this.#fault && !live.lost && h("p", { class: "fault" }, `The history is not current: ${this.#fault}`),
      h("div", { class: "pair", "data-key": "pictures" }, this.#snapshot(camera), this.#reference()),
      this.#chart.view(this.#points, this.#readingLastsMs()),
      this.#facts(camera),
    );
  }

  async #update() {
    const { time } = live.overview;
    if (this.#isAsking || this.#askedFor === time) return;
    [this.#isAsking, this.#askedFor] = [true, time];
    const known = this.#epoch === period(WHOLE_HISTORY_EVERY_MS) ? this.#points : [];
    const since = new Date(known.length ? known.at(-1).ms + 1 : Date.parse(time) - DAY_MS).toISOString();
    try {
      this.#details = await ask(this.path);
      const readings = await ask(`${this.path}/readings?limit=10000&since=${since}`);
      const added = readings.map((reading) => ({ ...reading, ms: Date.parse(reading.time) }));
      [this.#points, this.#epoch] = [[...known, ...added], period(WHOLE_HISTORY_EVERY_MS)];
      this.#fault = null;
    } catch (error) {
      this.#fault = error.message;
    }
    this.#isAsking = false;
    redraw();
  }

  /** Two missed pictures make a gap. A snapshot may change far less often than it is fetched. */
  #readingLastsMs() {
    const { interval_s, refresh_s, reading_with } = this.#details ?? {};
    const recent = this.#points.slice(-200);
    const gapsS = recent.slice(1).map((point, index) => (point.ms - recent[index].ms) / 1000);
    const usualS = gapsS.sort((one, other) => one - other)[gapsS.length >> 1] ?? USUAL_REFRESH_S;
    const refreshS = refresh_s ?? (reading_with === "snapshot" ? Math.min(usualS, USUAL_REFRESH_S) : 0);
    return 1000 * (2 * Math.max(interval_s ?? live.overview.interval_s, refreshS) + 15);
  }

  #heading(camera) {
    const isPaused = this.#details?.paused;
    return h(
      "div",
      { class: "heading", "data-key": "heading" },
      h("div", {}, h("h1", {}, nameOf(camera)), h("p", { class: "quiet" }, placeOf(camera))),
      h(
        "p",
        { class: "line" },
        badge(camera),
        h("strong", { class: "figure" }, figure(camera) ?? stateOf(camera)),
        h("span", { class: "quiet" }, joined(trendOf(camera), camera.lens_dirty && "dirty lens")),
      ),
      h(
        "div",
        { class: "actions" },
        h("a", { class: "button", href: address(`${this.path}/readings.csv`), download: true }, "History CSV"),
        adminButton(isPaused ? "Resume\u2026" : "Pause\u2026", () => setPaused(camera, !isPaused)),
        this.#details?.origin === "api" && adminButton("Remove\u2026", () => removeCamera(camera)),
      ),
    );
  }

  #snapshot(camera) {
    const isCurrent = camera.state === "online" || camera.state === "unusable";
    const onclick = () => review(camera, document.querySelector("#snapshot").shown);
    return h(
      "section",
      { class: isCurrent ? "card" : "card outdated" },
      h(
        "div",
        { class: "heading" },
        h("h2", {}, isCurrent ? "Latest picture" : "Last picture: not current"),
        h("span", { class: "quiet" }, "Outlined: the farthest visible region"),
        operatorButton("Confirm or correct\u2026", onclick),
      ),
      picture(`${this.path}/snapshot`, {
        id: "snapshot",
        full: true,
        version: period(PICTURE_EVERY_MS),
        alt: "The camera's picture, with its farthest visible region outlined",
      }),
    );
  }

  #reference() {
    return h(
      "section",
      { class: "card" },
      h("div", { class: "heading" }, h("h2", {}, "In clear air"), h("span", { class: "quiet" }, "Not live")),
      picture(`${this.path}/reference`, {
        version: `${this.#details?.reference} ${period(REFERENCE_EVERY_MS)}`,
        alt: "The same view in clear air",
        missing: "The camera has not learnt its clear view yet",
      }),
    );
  }

  #facts(camera) {
    const details = (!live.lost && !this.#fault && this.#details) || {};
    const reading = (figure(camera) && details.reading) || {};
    const { interval_m, sees_to_m, time } = reading;
    const facts = {
      State: joined(stateOf(camera), camera.detail),
      "Last reading": time && `${clock(time)}, ${ago(time)} ago`,
      "80% interval": !sees_to_m && interval_m?.map(metres).join(" to "),
      Grade: !sees_to_m && reading.grade && joined(reading.grade, reading.range),
      "Short view": sees_to_m && `It cannot show fog thinner than ${sees_to_m} m`,
      "Clear view": REFERENCES[details.reference],
      Lens: camera.lens_dirty && "Dirty: it needs cleaning",
      Id: camera.id,
      Source: joined(details.address, details.reading_with),
      Model: reading.model,
    };
    const fact = ([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value));
    return h("dl", { class: "card" }, Object.entries(facts).map(fact));
  }
}

const period = (everyMs) => Math.floor(Date.parse(live.overview.time) / everyMs);
