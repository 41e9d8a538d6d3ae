// Acknowledging an alert, clearing one by hand, and confirming the fog that a moved camera suspects.

import { cameraPath, request } from "./api.js";
import { field, nameField, openDialog, row } from "./dialog.js";
import { h } from "./dom.js";
import { picture } from "./picture.js";
import { counted, joined, nameOf } from "./words.js";

const alertPath = (alert) => `v1/alerts/${encodeURIComponent(alert.id)}`;

export const alertPicture = ({ alert }) =>
  picture(`${alertPath(alert)}/picture`, { version: alert.sequence, alt: "The picture behind the alert" });

const summary = (camera) => joined(nameOf(camera), camera.alert.severity, camera.alert.advice);

export function acknowledge(cameras) {
  const isOne = cameras.length === 1;
  openDialog({
    title: isOne ? "Acknowledge the alert" : `Acknowledge ${counted(cameras.length, "alert")}`,
    content: [
      isOne && alertPicture(cameras[0]),
      h("ul", {}, cameras.map((camera) => h("li", {}, summary(camera)))),
      row(nameField(), field("Note", "note", { autofocus: true, placeholder: "What was done" })),
    ],
    action: "Acknowledge",
    async submit(fields) {
      const changed = [];
      for (const camera of cameras) {
        const json = { ...fields, sequence: camera.alert.sequence };
        await request(`${alertPath(camera.alert)}/acknowledge`, { method: "POST", json }).catch((error) => {
          if (error.status === 409) changed.push(camera);
          else if (isOne || error.status !== 404) throw error; // One that has cleared must not hold up the rest.
        });
      }
      if (changed.length) {
        throw new Error(`not acknowledged, since it has just changed: ${changed.map(nameOf).join(", ")}`);
      }
    },
  });
}

export function confirmFog(camera) {
  openDialog({
    title: "Confirm the fog",
    content: [
      picture(`${cameraPath(camera.id)}/snapshot`, { version: Date.now(), alt: "The camera's picture" }),
      h("p", {}, `${nameOf(camera)} has been moved, and seems to see ${camera.suspected_m} m. Is that fog?`),
      row(nameField(), field("Note", "note")),
    ],
    action: "Raise the alert",
    submit: (fields) => request("v1/alerts", { method: "POST", json: { ...fields, camera: camera.id } }),
  });
}

export function clearByHand(camera) {
  openDialog({
    title: "Clear the alert by hand",
    content: [
      h("p", {}, summary(camera)),
      field("Reason", "reason", { required: true, placeholder: "Patrol reports a clear road" }),
      field("Snooze (minutes)", "minutes", { type: "number", min: 0, max: 1440, placeholder: "None" }),
      h("p", { class: "quiet" }, "Fog that is still seen raises a new alert. While snoozed, only worse fog does."),
    ],
    action: "Clear the alert",
    submit({ reason, minutes = 0 }) {
      const json = { reason, snooze_s: 60 * minutes, sequence: camera.alert.sequence };
      return request(`${alertPath(camera.alert)}/clear`, { method: "POST", json });
    },
  });
}
