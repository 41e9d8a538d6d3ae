// Dialogs, their fields, and the buttons that open them.

import { h } from "./dom.js";
import { live, mayAct, refresh } from "./live.js";
import { capital } from "./words.js";

const NAME_KEY = "fogline-operator";

/** `submit` gets the fields that are filled in. If it throws, the dialog says why and keeps what was typed. */
export function openDialog({ title, content, action, submit }) {
  const fault = h("p", { class: "fault", role: "alert" });
  const proceed = action && h("button", { class: "primary" }, action);
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, action ? "Cancel" : "Close");
  const form = h("form", {}, h("h2", {}, title), content, fault, h("footer", {}, cancel, proceed));
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, form);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const fields = Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));
    if (form.elements.by) localStorage.setItem(NAME_KEY, fields.by ?? "");
    proceed.disabled = true;
    try {
      await submit(fields);
      dialog.close();
      refresh();
    } catch (error) {
      fault.textContent = capital(error.message);
    }
    proceed.disabled = false;
  };
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const field = (label, name, properties) =>
  h("label", {}, label, h("input", { name, maxlength: 300, autocomplete: "off", ...properties }));

export const nameField = () =>
  field("Your name", "by", { value: localStorage.getItem(NAME_KEY), maxlength: 100 });

export const row = (...fields) => h("div", { class: "fields" }, fields);

/** A button for something that changes the service, which the read key cannot do. */
export function actionButton(label, onclick, properties) {
  const why = live.lost ? "No contact with the service" : "The read key cannot do this";
  const refusal = mayAct() ? {} : { disabled: true, title: why };
  return h("button", { "data-key": label, onclick, ...properties, ...refusal }, label);
}

export function announce(text) {
  const toast = h("p", { class: "toast", role: "status" }, text);
  document.body.append(toast);
  setTimeout(() => toast.remove(), 4000);
}
