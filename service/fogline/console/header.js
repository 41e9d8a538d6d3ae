// The bar at the top, and the notices that must be seen from every page.

import { address } from "./api.js";
import { addCamera } from "./camera-actions.js";
import { soundButton } from "./chime.js";
import { actionButton } from "./dialog.js";
import { h } from "./dom.js";
import { chooseFiles } from "./grade.js";
import { live } from "./live.js";
import { capital, clock } from "./words.js";

export function header(unacknowledged) {
  const { overview, lost } = live;
  const link = (href, ...label) =>
    h("a", { href, "aria-current": (location.hash || "#/") === href && "page" }, label);
  const count = unacknowledged > 0 && h("b", { title: "Alerts not acknowledged" }, unacknowledged);
  const pulse = lost ? "Not live" : overview ? `Live ${clock(overview.time)}` : "Connecting";
  return [
    h(
      "div",
      { class: "bar" },
      h("a", { class: "brand", href: "#/" }, h("img", { src: "console/icon.svg", alt: "" }), "fogline"),
      h("nav", {}, link("#/", "Overview", count), link("#/corrections", "Corrections"), link("docs", "API")),
      h("span", { id: "pulse", class: overview && !lost && "beating" }, pulse),
      h(
        "div",
        { class: "actions" },
        soundButton(),
        h("button", { onclick: chooseFiles, disabled: !overview || Boolean(lost) }, "Grade a picture"),
        actionButton("Add a camera", addCamera),
      ),
    ),
    notices(overview, lost),
  ];
}

function notices(overview, lost) {
  const notice = (kind, role, ...words) => h("p", { class: `notice ${kind}`, "data-key": kind, role }, words);
  const since = overview ? ` Nothing has been current since ${clock(overview.time)}.` : "";
  const signIn = h("a", { href: address("sign-in") }, "Sign in with the admin key");
  const readOnly = " this key cannot acknowledge, clear, correct or change anything. ";
  return [
    lost && notice("lost", "alert", h("strong", {}, `No live data.${since}`), ` ${capital(lost).replace(/\.?$/, ".")}`),
    overview?.warnings.map((warning) => notice("warning", "alert", capital(warning))),
    overview?.simulated_cameras > 0 &&
      notice("simulated", "note", h("strong", {}, "Simulated:"), whatIsSimulated(overview)),
    overview?.may_act === false &&
      notice("read-only", "note", h("strong", {}, "Read only:"), readOnly, signIn),
  ];
}

const whatIsSimulated = ({ simulated_cameras, cameras }) =>
  simulated_cameras === cameras.length
    ? " these cameras and this fog are not real."
    : " the cameras marked as simulated, and their fog, are not real. The others are.";
