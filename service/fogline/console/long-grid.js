// A grid of equal tiles that holds only the rows near the screen, so that its cost is the same at any length.

import { h, redraw } from "./dom.js";

const LEAST_TILES = 72;
const ROWS_AT_A_TIME = 3;

export class LongGrid {
  #firstRow = 0;

  constructor(selector) {
    this.selector = selector;
    addEventListener("scroll", () => this.#measure().firstRow !== this.#firstRow && redraw());
  }

  view(items, tile, properties) {
    const { columns, rowPx, firstRow } = this.#measure();
    this.#firstRow = firstRow;
    if (!rowPx) {
      if (items.length > LEAST_TILES) requestAnimationFrame(redraw); // There is a tile to measure by then.
      return h("div", properties, items.slice(0, LEAST_TILES).map(tile));
    }
    const allRows = Math.ceil(items.length / columns);
    const rows = Math.ceil(Math.max(LEAST_TILES / columns, (2 * innerHeight) / rowPx + ROWS_AT_A_TIME));
    const above = Math.max(0, Math.min(firstRow, allRows - rows));
    const below = Math.max(0, allRows - rows - above);
    const style = { "padding-block": `${above * rowPx}px ${below * rowPx}px`, "overflow-anchor": "none" };
    return h("div", { ...properties, style }, items.slice(above * columns, (above + rows) * columns).map(tile));
  }

  #measure() {
    const grid = document.querySelector(this.selector);
    if (!grid?.firstElementChild) return { firstRow: 0 };
    const { gridTemplateColumns, rowGap } = getComputedStyle(grid);
    const rowPx = grid.firstElementChild.getBoundingClientRect().height + parseFloat(rowGap);
    const pastPx = Math.max(0, -grid.getBoundingClientRect().top - innerHeight / 2);
    const firstRow = ROWS_AT_A_TIME * Math.floor(pastPx / rowPx / ROWS_AT_A_TIME);
    return { columns: gridTemplateColumns.split(" ").length, rowPx, firstRow };
  }
}
