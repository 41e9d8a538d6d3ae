// A long list shows its first few items until the operator asks for the rest.

import { h, redraw } from "./dom.js";

export class Fold {
  #isOpen = false;

  constructor(few) {
    this.few = few;
  }

  of(items) {
    return this.#isOpen ? items : items.slice(0, this.few);
  }

  button(items, noun) {
    const onclick = () => {
      this.#isOpen = !this.#isOpen;
      redraw();
    };
    const label = this.#isOpen ? "Show fewer" : `Show all ${items.length} ${noun}`;
    return items.length > this.few && h("button", { class: "more", onclick }, label);
  }
}
