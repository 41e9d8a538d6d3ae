// The wall of cameras, with its filters.

import { cameraPath } from "./api.js";
import { h, redraw } from "./dom.js";
import { live } from "./live.js";
import { LongGrid } from "./long-grid.js";
import { badge, cameraLink, look } from "./looks.js";
import { picture } from "./picture.js";
import { figure, joined, nameOf, placeOf, stateOf, trendOf } from "./words.js";

const PICTURE_EVERY_MS = 10_000;
const FILTERS = {
  All: () => true,
  Fog: (camera) => camera.sight === "fog" || camera.sight === "suspect",
  Blind: (camera) => !figure(camera),
  "Dirty lens": (camera) => camera.lens_dirty,
};
const chosen = { filter: "All", search: "" };
const grid = new LongGrid("#wall .wall");

function choose(changes) {
  Object.assign(chosen, changes);
  redraw();
}

export function wallSection(cameras) {
  const search = chosen.search.trim().toLowerCase();
  const matches = (camera) => joined(camera.id, camera.name, placeOf(camera)).toLowerCase().includes(search);
  const found = cameras.filter(FILTERS[chosen.filter]).filter((camera) => !search || matches(camera));
  const none = cameras.length ? "No camera matches." : "There are no cameras yet. Add one to begin.";
  return h(
    "section",
    { id: "wall", "data-key": "wall" },
    h("div", { class: "heading" }, h("h2", {}, "Cameras"), filters(cameras), searchBox()),
    grid.view(found, tile, { class: "wall" }),
    !found.length && h("p", { class: "empty" }, none),
  );
}

function filters(cameras) {
  const buttons = Object.entries(FILTERS).map(([filter, passes]) =>
    h(
      "button",
      { "aria-pressed": String(filter === chosen.filter), onclick: () => choose({ filter }) },
      `${filter} `,
      h("span", { class: "quiet" }, cameras.filter(passes).length),
    ),
  );
  return h("div", { class: "choices" }, buttons);
}

const searchBox = () =>
  h("input", {
    type: "search",
    placeholder: "Find a camera or route",
    "aria-label": "Find a camera or route",
    value: chosen.search,
    oninput: (event) => choose({ search: event.target.value }),
  });

function tile(camera) {
  const notes = joined(
    camera.detail === "moved" && "moved",
    camera.snooze && "snoozed",
    camera.lens_dirty && "dirty lens",
    camera.trend !== "steady" && trendOf(camera),
  );
  return h(
    "a",
    { class: "tile card", "data-key": camera.id, href: cameraLink(camera), ...look(camera) },
    h(
      "div",
      { class: "view" },
      figure(camera) || camera.detail === "moved" ? snapshot(camera) : blindfold(camera),
      badge(camera),
      notes && h("span", { class: "notes" }, notes),
    ),
    h("p", {}, h("span", { class: "name" }, nameOf(camera)), h("strong", {}, figure(camera))),
    h("p", { class: "quiet" }, h("span", { class: "name" }, placeOf(camera))),
  );
}

function snapshot(camera) {
  const period = Math.floor(Date.parse(live.overview.time) / PICTURE_EVERY_MS);
  return picture(`${cameraPath(camera.id)}/snapshot`, { version: `${camera.grade} ${period}`, alt: "" });
}

/** In place of the last picture, which may show a clear road. */
const blindfold = (camera) =>
  h(
    "div",
    { class: "blindfold paint", "data-sight": "blind" },
    h("strong", {}, stateOf(camera)),
    h("span", {}, camera.detail !== "paused" && camera.detail),
  );
