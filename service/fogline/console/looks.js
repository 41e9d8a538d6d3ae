// How a camera or an alert is painted. A severity's name is the user's, so only its place picks its colour.

import { h } from "./dom.js";
import { live } from "./live.js";
import { sightOf, verdictOf } from "./words.js";

/** From amber for the thinnest fog to red for the densest. */
export function tone({ severity_number }) {
  const densest = live.overview.scale.limits.at(-1).severity_number;
  const depth = densest > 1 ? Math.min(1, (severity_number - 1) / (densest - 1)) : 0.5;
  return { "--tone": `oklch(${0.87 - 0.2 * depth} ${0.16 + 0.05 * depth} ${95 - 70 * depth})` };
}

export const alertLook = (alert) => ({
  "data-sight": alert.confirmed === false ? "unconfirmed" : "fog",
  style: tone(alert),
});

export function look(camera) {
  if (camera.alert) return alertLook(camera.alert);
  if (camera.sight === "suspect") {
    const metres = camera.suspected_m ?? camera.visibility_m;
    const limit = live.overview.scale.limits.findLast(({ below_m }) => metres < below_m);
    return { "data-sight": "suspect", style: tone(limit) };
  }
  return { "data-sight": sightOf(camera) };
}

export const badge = (camera) => h("span", { class: "badge paint", ...look(camera) }, verdictOf(camera));

const CONCERN = { fog: 0, suspect: 1, blind: 2, mist: 3, short: 4, clear: 5 };
const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** Equals stay in road order, so that the page does not shuffle with every reading. */
export const worstFirst = (one, other) =>
  CONCERN[sightOf(one)] - CONCERN[sightOf(other)] ||
  (one.alert?.below_m ?? 0) - (other.alert?.below_m ?? 0) ||
  (one.route === other.route ? 0 : byName(one.route ?? "", other.route ?? "")) ||
  (one.km ?? 0) - (other.km ?? 0) ||
  byName(one.id, other.id);

export const cameraLink = (camera) => `#/camera/${encodeURIComponent(camera.id)}`;
