// Dialogs, their fields, and the buttons that open them.

import { h } from "./dom.js";
import { hasRole, isPerson, live, refresh } from "./live.js";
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

/** Only for someone whose name the service does not know. */
export const nameField = () =>
  !isPerson(live.overview.caller.via) &&
  field("Your name", "by", { value: localStorage.getItem(NAME_KEY), maxlength: 100 });

export const row = (...fields) => h("div", { class: "fields" }, fields);

/** A button for something that changes the service. Those whose role may not do it are not offered it. */
const buttonFor = (role) => (label, onclick, properties) => {
  const refusal = live.lost && { disabled: true, title: "No contact with the service" };
  return hasRole(role) && h("button", { "data-key": label, onclick, ...properties, ...refusal }, label);
};

export const operatorButton = buttonFor("operator");
export const adminButton = buttonFor("admin");

export function announce(text) {
  const toast = h("p", { class: "toast", role: "status" }, text);
  document.body.append(toast);
  setTimeout(() => toast.remove(), 4000);
}
