// Adding, pausing and removing a camera.

import { cameraPath, request } from "./api.js";
import { announce, field, openDialog, row } from "./dialog.js";
import { h } from "./dom.js";
import { nameOf } from "./words.js";

const ENDS_ITS_ALERT = "It is no longer watched, and any alert that it has ends.";

export function addCamera() {
  const number = { type: "number", step: "any" };
  openDialog({
    title: "Add a camera",
    content: [
      row(field("Id", "id", { required: true, maxlength: 100 }), field("Name", "name")),
      field("URL", "url", { required: true, maxlength: 2000, placeholder: "rtsp://, http:// or https://" }),
      row(
        field("User name", "username"),
        field("Password", "password", { type: "password", autocomplete: "new-password" }),
      ),
      row(field("Route", "route"), field("km", "km", number)),
      row(field("Latitude", "latitude", number), field("Longitude", "longitude", number)),
    ],
    action: "Add",
    async submit(json) {
      await request("v1/cameras", { method: "POST", json });
      announce(`${nameOf(json)} has been added.`);
    },
  });
}

export function setPaused(camera, paused) {
  const action = paused ? "Pause" : "Resume";
  openDialog({
    title: `${action} ${nameOf(camera)}`,
    content: paused && [h("p", {}, ENDS_ITS_ALERT), field("Reason", "reason")],
    action,
    submit: (fields) => request(cameraPath(camera.id), { method: "PATCH", json: { paused, ...fields } }),
  });
}

export function removeCamera(camera) {
  openDialog({
    title: `Remove ${nameOf(camera)}`,
    content: [h("p", {}, ENDS_ITS_ALERT), field("Reason", "reason")],
    action: "Remove",
    async submit(fields) {
      await request(`${cameraPath(camera.id)}?${new URLSearchParams(fields)}`, { method: "DELETE" });
      location.hash = "#/";
    },
  });
}
