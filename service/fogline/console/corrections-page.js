// The corrections made so far: looking through them, exporting them, and making room.

import { address, ask, request } from "./api.js";
import { adminButton, openDialog } from "./dialog.js";
import { h, redraw } from "./dom.js";
import { Fold } from "./fold.js";
import { live } from "./live.js";
import { picture } from "./picture.js";
import { capital, clock, counted, figure, joined, metres, signature } from "./words.js";

const PATH = "v1/corrections";

export class CorrectionsPage {
  #fold = new Fold(48);
  #corrections = [];
  #whyNone = "Loading.";

  constructor() {
    this.#load();
  }

  view() {
    const all = this.#corrections;
    const tally = `${all.length} of at most ${live.overview.most_corrections}`;
    return h(
      "section",
      { id: "corrections", "data-key": "corrections" },
      h(
        "div",
        { class: "heading" },
        h("h1", {}, "Corrections"),
        h("span", { class: "quiet" }, all.length > 0 && tally),
        all.length > 0 && [
          h("a", { class: "button primary", href: address(`${PATH}.zip`), download: true }, "Export as ZIP"),
          adminButton("Remove all\u2026", () => this.#removeAll(all)),
        ],
      ),
      !all.length && h("p", { class: "empty" }, this.#whyNone),
      h("div", { class: "wall" }, this.#fold.of(all).map((correction) => this.#card(correction))),
      this.#fold.button(all, "corrections"),
    );
  }

  async #load() {
    try {
      this.#corrections = await ask(PATH);
      this.#whyNone = "None yet. On a camera's page, choose Confirm or correct.";
    } catch (error) {
      this.#corrections = [];
      this.#whyNone = `The corrections cannot be listed: ${error.message}.`;
    }
    redraw();
  }

  #card({ id, camera, time, reading, verdict, visibility_m, grade, by, via, note }) {
    const label = visibility_m ? metres(visibility_m) : live.overview.scale.grades[grade - 1];
    const was = verdict === "corrected" && reading?.visibility_m && `read as ${figure(reading)}`;
    return h(
      "article",
      { class: "tile card correction", "data-key": id },
      picture(`${PATH}/${id}/picture`, { alt: "The picture that was judged" }),
      h("p", {}, h("span", { class: "name" }, camera), h("strong", {}, label)),
      h("p", { class: "quiet" }, joined(capital(verdict), was, clock(time), signature({ by, via }), note)),
      adminButton("Remove\u2026", () => this.#remove("this correction", `${PATH}/${id}`)),
    );
  }

  #removeAll(listed) {
    const until = new URLSearchParams({ until: listed[0].made_at });
    this.#remove(counted(listed.length, "correction"), `${PATH}?${until}`);
  }

  #remove(what, path) {
    openDialog({
      title: `Remove ${what}`,
      content: h("p", {}, "This cannot be undone. Export first, to keep the labels and their pictures."),
      action: "Remove",
      submit: () => request(path, { method: "DELETE" }).then(() => this.#load()),
    });
  }
}
