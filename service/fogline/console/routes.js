// Each route as a strip drawn to scale, with its fog banks marked above it.

import { h } from "./dom.js";
import { Fold } from "./fold.js";
import { live } from "./live.js";
import { alertLook, cameraLink, look } from "./looks.js";
import { counted, figure, joined, kmOf, nameOf, SIGHTS, stateOf, toTheMetre, verdictOf } from "./words.js";

const MOST_BANKS_IN_WORDS = 4;
const LEGEND = ["mist", "clear", "short", "blind"];
const fold = new Fold(5);

export function routesSection({ routes, cameras, scale }) {
  if (!routes.length) return null;
  const byId = new Map(cameras.map((camera) => [camera.id, camera]));
  const strips = fold.of(routes).map((route) => {
    const along = route.cameras.map(({ id }) => byId.get(id));
    return routeCard(route, along, scale.neighbour_km);
  });
  return h(
    "section",
    { id: "routes", "data-key": "routes" },
    h("div", { class: "heading" }, h("h2", {}, "Routes"), legend(scale)),
    strips,
    fold.button(routes, "routes"),
  );
}

function legend({ limits }) {
  const entry = (properties, label) => h("li", {}, h("i", { class: "paint", ...properties }), label);
  const thinnest = limits.filter((limit, index) => limit.severity !== limits[index - 1]?.severity);
  return h(
    "ul",
    { class: "legend" },
    thinnest.reverse().map((limit) => entry(alertLook(limit), `${limit.severity} < ${limit.below_m} m`)),
    LEGEND.map((sight) => entry({ "data-sight": sight }, SIGHTS[sight])),
  );
}

function routeCard({ route, banks }, along, neighbourKm) {
  const placed = along.filter((camera) => Number.isFinite(camera.km));
  const unplaced = along.slice(placed.length);
  const blind = along.filter((camera) => !figure(camera)).length;
  const tally = joined(counted(along.length, "camera"), !live.lost && blind && `${blind} blind`);
  const worst = banks.toSorted((one, other) => one.below_m - other.below_m);
  const untold = banks.length - MOST_BANKS_IN_WORDS;
  return h(
    "article",
    { class: "route card", "data-key": route },
    h("div", { class: "line" }, h("h3", {}, route), h("span", { class: "quiet" }, tally)),
    placed.length > 0 && strip(stretches(placed, neighbourKm / 2), banks),
    unplaced.length > 0 && h("p", { class: "unplaced quiet" }, "No km:", unplaced.map((each) => cell(each))),
    worst.slice(0, MOST_BANKS_IN_WORDS).map(bankInWords),
    untold > 0 && h("p", { class: "quiet" }, `and ${counted(untold, "more bank")}`),
  );
}

/** A camera stands for the road halfway to its neighbours, but no farther than `reachKm`. */
function stretches(cameras, reachKm) {
  const places = [...Map.groupBy(cameras, (camera) => camera.km)];
  const halfGap = (index) => (places[index + 1]?.[0] - places[index]?.[0]) / 2;
  return places.flatMap(([km, here], index) => {
    const fromKm = km - Math.min(halfGap(index - 1) || halfGap(index) || reachKm, reachKm);
    const toKm = km + Math.min(halfGap(index) || halfGap(index - 1) || reachKm, reachKm);
    const share = (toKm - fromKm) / here.length;
    return here.map((camera, nth) => ({ camera, from: fromKm + nth * share, to: fromKm + (nth + 1) * share }));
  });
}

function strip(parts, banks) {
  const [start, end] = [parts[0].from, parts.at(-1).to];
  const percent = (km) => `${((100 * km) / (end - start)).toFixed(3)}%`;
  const over = (from, to) => ({ left: percent(from - start), width: percent(to - from) });
  const bracket = (bank) => {
    const { from } = parts.find(({ camera }) => camera.km === bank.from_km);
    const { to } = parts.findLast(({ camera }) => camera.km === bank.to_km);
    return h("i", { class: "bracket", style: { ...alertLook(bank).style, ...over(from, to) } });
  };
  const tick = (km) => h("span", { class: "tick", style: { left: percent(km - start) } }, kmOf(km));
  return h(
    "div",
    { class: "strip" },
    banks.filter((bank) => Number.isFinite(bank.from_km)).map(bracket),
    parts.map(({ camera, from, to }) => cell(camera, over(from, to))),
    ticks(parts[0].camera.km, parts.at(-1).camera.km).map(tick),
  );
}

function ticks(firstKm, lastKm) {
  const least = (lastKm - firstKm) / Math.min(10, innerWidth / 80);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((times) => times * power).find((each) => each >= least);
  if (!step) return [firstKm];
  const first = Math.ceil(firstKm / step);
  const length = Math.floor(lastKm / step) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * step);
}

function cell(camera, place) {
  const painted = look(camera);
  const reading = figure(camera) ?? stateOf(camera);
  const title = joined(nameOf(camera), kmOf(camera.km), verdictOf(camera), reading);
  const style = { ...painted.style, ...place };
  return h(
    "a",
    { class: "cell paint", "data-key": camera.id, href: cameraLink(camera), title, ...painted, style },
    h("span", {}, place ? reading : nameOf(camera)),
  );
}

function bankInWords(bank) {
  const { from_km, to_km } = bank;
  const extent = from_km === to_km ? `at ${kmOf(from_km)}` : `from ${kmOf(from_km)} to ${toTheMetre(to_km)}`;
  const kind = bank.patchy ? "Patchy fog" : from_km === to_km ? "Fog" : "Fog bank";
  return h(
    "p",
    { class: "bank" },
    h("span", { class: "badge paint", ...alertLook(bank) }, bank.severity),
    h("strong", {}, Number.isFinite(from_km) ? `${kind} ${extent}` : "Fog at a camera with no km"),
    h(
      "span",
      { class: "quiet" },
      joined(
        !bank.confirmed && "unconfirmed",
        bank.advice,
        bank.blind.length && `${counted(bank.blind.length, "blind camera")} inside`,
        Number.isFinite(from_km) && !live.lost && reach(bank),
      ),
    ),
  );
}

function reach({ clear_before_km, clear_after_km }) {
  const [before, after] = [kmOf(clear_before_km), kmOf(clear_after_km)];
  if (before && after) return `lies between ${before} and ${after}`;
  if (before) return `starts after ${before}; no camera sees its other end`;
  return after ? `ends before ${after}; no camera sees its other end` : "no camera sees where it ends";
}
