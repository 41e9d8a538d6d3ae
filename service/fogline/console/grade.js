// Grading a picture that is dropped on the page, or chosen from a file.

import { ask } from "./api.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { framed } from "./picture.js";
import { capital, figure, joined, metres } from "./words.js";

const WAIT_S = 120;

const chooser = h("input", { type: "file", accept: "image/*", multiple: true, hidden: true });
chooser.onchange = () => {
  grade([...chooser.files]);
  chooser.value = "";
};
document.body.append(chooser);

export const chooseFiles = () => chooser.click();

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  grade([...event.dataTransfer.files]);
});

async function grade(files) {
  const results = files.map((file) => h("div", { class: "graded" }, `Grading ${file.name}\u2026`));
  const dialog = openDialog({ title: "Grade a picture", content: results });
  for (const [index, file] of files.entries()) {
    if (!dialog.open) return;
    const parts = await graded(file).catch((error) => [h("p", { class: "fault" }, capital(error.message))]);
    results[index].replaceChildren(h("h3", {}, file.name), ...parts);
  }
}

async function graded(file) {
  const reading = await ask("v1/grade", { method: "POST", body: file, waitS: WAIT_S });
  const frame = await framed(file, file.name, reading.region).catch(() => "This browser cannot show it.");
  const headline = h("strong", { class: "figure" }, figure(reading) ?? "Unusable");
  return [
    h("div", { class: "still" }, frame),
    h("p", { class: "line" }, headline, h("span", { class: "quiet" }, explained(reading))),
  ];
}

function explained({ status, reason, sees_to_m, grade, range, interval_m }) {
  if (status === "unusable") return reason;
  if (sees_to_m) return "The view is too short to show thinner fog";
  return joined(`Grade ${grade} (${range})`, `80% interval ${interval_m.map(metres).join(" to ")}`);
}
