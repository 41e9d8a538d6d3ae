// Figures, times and states as an operator reads them.

import { isPerson, live } from "./live.js";

const STATES = {
  connecting: "Connecting",
  online: "Online",
  unusable: "Unusable picture",
  stale: "Stale",
  offline: "Offline",
  unauthorized: "Login refused",
  unknown: "Unknown",
};
const DETAILS = { paused: "Paused", moved: "Moved" };
export const SIGHTS = {
  suspect: "Fog suspected",
  mist: "Thin fog",
  clear: "Clear",
  short: "Short view",
  blind: "Blind",
};
const TRENDS = { thickening: "\u2198 thickening", steady: "\u2192 steady", lifting: "\u2197 lifting" };
const HOURS = { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
const MINUTE = new Intl.DateTimeFormat(undefined, HOURS);
const SECOND = new Intl.DateTimeFormat(undefined, { ...HOURS, second: "2-digit" });
const DAY = new Intl.DateTimeFormat(undefined, { ...HOURS, day: "numeric", month: "short" });

export const joined = (...parts) => parts.filter(Boolean).join(" \u00b7 ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const nameOf = (camera) => camera.name || camera.id;
export const toTheMetre = (km) => Number(km.toFixed(3));
export const kmOf = (km) => (Number.isFinite(km) ? `km\u00a0${toTheMetre(km)}` : "");
export const placeOf = (camera) => joined(camera.route, kmOf(camera.km));
export const trendOf = (camera) => TRENDS[camera.trend];
export const stateOf = (camera) => DETAILS[camera.detail] ?? STATES[camera.state];
export const minute = (time) => MINUTE.format(new Date(time));

export const metres = (value) => `${value}${value >= live.overview.scale.ceiling_m ? "+" : ""} m`;

/** A short view is known to be clear only as far as it reaches, so its larger figure is never shown. */
export function figure({ visibility_m, sees_to_m }) {
  if (sees_to_m) return `\u2265 ${sees_to_m} m`;
  return visibility_m ? metres(visibility_m) : null;
}

export function clock(time) {
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? SECOND : DAY).format(date);
}

/** By the service's clock, since the operator's may be wrong. */
export function ago(time) {
  const seconds = Math.max(0, (Date.parse(live.overview.time) - new Date(time)) / 1000);
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${Math.round(seconds / 3600)} h`;
}

/** What a camera says about the road, in a word or two. */
export function verdictOf(camera) {
  if (camera.alert) return camera.alert.confirmed ? camera.alert.severity : `${camera.alert.severity}?`;
  return camera.state === "unknown" ? "No data" : SIGHTS[sightOf(camera)];
}

/** Being above every alert limit is not yet being clear. */
export function sightOf(camera) {
  if (camera.sight !== "clear") return camera.sight;
  if (camera.sees_to_m) return "short";
  return camera.grade < live.overview.scale.grades.length ? "mist" : "clear";
}

/** Who acted, in words that never let a typed name pass for a checked one. */
export function signature({ by, via }) {
  if (via === "key") return by ? `the admin key, claiming to be "${by}"` : "the admin key";
  return by && (isPerson(via) ? by : `${by} (name not checked)`);
}
