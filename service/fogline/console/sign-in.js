// The sign-in page. It leads on to the page that was asked for, which the address's fragment still names.

import { address, request } from "./api.js";

const form = document.querySelector("form");
const [fault, button] = [".fault", "button"].map((part) => form.querySelector(part));

form.onsubmit = async (event) => {
  event.preventDefault();
  [fault.textContent, button.disabled] = ["", true];
  try {
    await request("sign-in", { method: "POST", json: Object.fromEntries(new FormData(form)), waitS: 30 });
    location.replace(address(`./${location.hash}`));
  } catch ({ message }) {
    fault.textContent = `${message[0].toUpperCase()}${message.slice(1)}.`;
    form.elements.password.select();
  }
  button.disabled = false;
};
button.disabled = false;
