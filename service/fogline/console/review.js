// Confirming or correcting a reading. The dialog holds one picture still, and sends that very picture.

import { request } from "./api.js";
import { announce, field, nameField, openDialog, row } from "./dialog.js";
import { h } from "./dom.js";
import { live } from "./live.js";
import { framed } from "./picture.js";
import { clock, figure, nameOf } from "./words.js";

export async function review(camera, shown) {
  if (!shown) return announce("There is no picture to judge.");
  const { blob, reading, time } = shown;
  const read = reading && figure(reading);
  const said = h("p", {}, `${nameOf(camera)} at ${clock(time)}: `, h("strong", {}, read ?? "no figure"));
  const metres = field("Or in metres", "visibility_m", { type: "number", min: 1, max: 100000 });
  const choices = h(
    "fieldset",
    {},
    h("legend", {}, "The visibility in this picture is"),
    read && !reading.sees_to_m && choice(`As read: ${read}`, "confirmed", true),
    live.overview.scale.grades.map((range, index) => choice(range, index + 1)),
  );
  choices.oninput = () => (metres.control.value = "");
  metres.oninput = () => choices.querySelectorAll("input").forEach((input) => (input.checked = false));
  openDialog({
    title: "Confirm or correct the reading",
    content: [
      h("div", { class: "still" }, await framed(blob, "The picture to judge")),
      said,
      choices,
      row(metres, nameField()),
      field("Note", "note"),
    ],
    action: "Save",
    async submit({ grade, ...fields }) {
      if (!grade && !fields.visibility_m) throw new Error("choose a visibility");
      const picture = { camera: camera.id, time: new Date(time), reading, jpeg: await base64(blob) };
      const json = { ...picture, ...fields, grade: Number(grade) || null };
      await request("v1/corrections", { method: "POST", json });
      announce("Saved with its picture, under Corrections.");
    },
  });
}

const choice = (label, value, checked) =>
  h("label", {}, h("input", { type: "radio", name: "grade", value, checked }), label);

async function base64(blob) {
  const bytes = new Uint8Array(await blob.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
