// The alerts in force.

import { acknowledge, alertPicture, clearByHand, confirmFog } from "./alert-actions.js";
import { operatorButton } from "./dialog.js";
import { h } from "./dom.js";
import { Fold } from "./fold.js";
import { live } from "./live.js";
import { alertLook, badge, cameraLink } from "./looks.js";
import { ago, clock, counted, figure, joined, nameOf, placeOf, signature, trendOf } from "./words.js";

const fold = new Fold(12);

export const isUnacknowledged = (camera) => Boolean(camera.alert) && !camera.alert.acknowledged;

export function alertsSection(cameras) {
  const alerting = cameras.filter((camera) => camera.alert);
  const waiting = alerting.filter(isUnacknowledged);
  const tally = joined(`${alerting.length} in force`, waiting.length && `${waiting.length} not acknowledged`);
  return h(
    "section",
    { id: "alerts", "data-key": "alerts" },
    h(
      "div",
      { class: "heading" },
      h("h2", {}, live.lost ? "Last known alerts" : "Alerts"),
      h("span", { class: "quiet", role: "status" }, alerting.length > 0 && tally),
      waiting.length > 1 && operatorButton("Acknowledge all", () => acknowledge(waiting)),
    ),
    alerting.length ? h("div", { class: "alerts" }, fold.of(alerting).map(alertCard)) : noAlerts(cameras),
    fold.button(alerting, "alerts"),
    cameras.map(notice),
  );
}

/** What needs an operator's eye and is not an alert. */
export function notice(camera) {
  const { suspected_m, snooze } = camera;
  if (!suspected_m && !snooze) return null;
  return h(
    "p",
    { class: "attention card", "data-key": `notice ${camera.id}` },
    h("a", { href: cameraLink(camera) }, nameOf(camera)),
    suspected_m && h("span", {}, `Moved, and seems to see fog of ${suspected_m} m`),
    suspected_m && operatorButton("Confirm fog\u2026", () => confirmFog(camera)),
    snooze && h("span", {}, `Snoozed until ${clock(snooze.until)} (${snooze.reason})`),
  );
}

/** Having no alert means little where a camera cannot see, so that is said in the same breath. */
function noAlerts(cameras) {
  if (live.lost) return h("p", { class: "empty" }, "Unknown: there may be fog.");
  const caveat = (sight, words) => {
    const count = cameras.filter((camera) => camera.sight === sight).length;
    return count > 0 && ` ${counted(count, "camera")} ${words}.`;
  };
  const caveats = [
    caveat("suspect", "may be seeing fog"),
    caveat("blind", "cannot see"),
    caveat("short", "cannot see far enough to rule fog out"),
  ];
  return h("p", { class: "empty" }, "No alert is in force.", caveats);
}

export function alertCard(camera) {
  const { alert } = camera;
  const { acknowledged } = alert;
  const age = live.lost ? ` since ${clock(alert.raised_at)}` : ` for ${ago(alert.raised_at)}`;
  const isHeld = camera.visibility_m >= alert.below_m;
  return h(
    "article",
    { class: acknowledged ? "alert card" : "alert card new", "data-key": alert.id, ...alertLook(alert) },
    h("a", { href: cameraLink(camera), tabindex: -1, "aria-hidden": "true" }, alertPicture(camera)),
    h(
      "div",
      { class: "facts" },
      h(
        "p",
        { class: "line" },
        badge(camera),
        h("strong", { class: "figure" }, figure(camera) ?? "No reading"),
        h("span", { class: "quiet" }, joined(trendOf(camera), camera.lens_dirty && "dirty lens")),
      ),
      h("p", { class: "advice" }, alert.advice ?? `Under ${alert.below_m} m`),
      h("p", {}, h("a", { href: cameraLink(camera) }, nameOf(camera)), h("span", { class: "quiet" }, age)),
      h("p", { class: "quiet" }, placeOf(camera)),
      alert.notes?.map((word) => h("p", { class: "quiet" }, joined(clock(word.time), signature(word), word.note))),
      alert.confirmed
        ? h("p", { class: "quiet held" }, isHeld && `Held until it stays well above ${alert.below_m} m`)
        : h("p", { class: "doubt" }, `Unconfirmed (${alert.reason})`),
    ),
    h(
      "div",
      { class: "actions" },
      acknowledged
        ? h("p", { class: "quiet" }, acknowledgement(acknowledged))
        : operatorButton("Acknowledge", () => acknowledge([camera]), { class: "primary" }),
      operatorButton("Clear\u2026", () => clearByHand(camera)),
    ),
  );
}

const acknowledgement = (word) =>
  joined(`\u2713 Acknowledged ${signature(word) ? `by ${signature(word)} ` : ""}at ${clock(word.time)}`, word.note);
