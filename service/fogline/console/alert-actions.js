// Acknowledging an alert, and clearing one by hand.

import { request } from "./api.js";
import { field, nameField, openDialog, row } from "./dialog.js";
import { h } from "./dom.js";
import { cameraById } from "./live.js";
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
    async submit(json) {
      const worse = cameras.filter(({ id, alert }) => cameraById(id)?.alert?.below_m < alert.below_m);
      for (const camera of cameras.filter((each) => !worse.includes(each))) {
        await request(`${alertPath(camera.alert)}/acknowledge`, { method: "POST", json }).catch((error) => {
          if (isOne || error.status !== 404) throw error; // One that has cleared must not hold up the rest.
        });
      }
      if (worse.length) {
        throw new Error(`not acknowledged, since it has just worsened: ${worse.map(nameOf).join(", ")}`);
      }
    },
  });
}

export function clearByHand(camera) {
  openDialog({
    title: "Clear the alert by hand",
    content: [
      h("p", {}, summary(camera)),
      h("p", { class: "quiet" }, "If the camera still shows fog, a new alert is raised."),
      field("Reason", "reason", { required: true, placeholder: "Patrol reports a clear road" }),
    ],
    action: "Clear the alert",
    submit: (json) => request(`${alertPath(camera.alert)}/clear`, { method: "POST", json }),
  });
}
