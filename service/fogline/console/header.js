// The bar at the top, and the notices that must be seen from every page.

import { address, request } from "./api.js";
import { addCamera } from "./camera-actions.js";
import { soundButton } from "./chime.js";
import { adminButton, announce } from "./dialog.js";
import { h } from "./dom.js";
import { chooseFiles } from "./grade.js";
import { isPerson, live } from "./live.js";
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
        adminButton("Add a camera", addCamera),
      ),
      overview && !live.isSignedOut && whoIsHere(overview.caller),
    ),
    notices(overview, lost),
  ];
}

function whoIsHere({ name, role, via }) {
  if (via === "loopback") return null;
  return h(
    "div",
    { id: "caller", "data-key": "caller" },
    h("strong", {}, isPerson(via) ? name : capital(name)),
    isPerson(via) && h("span", { class: "quiet" }, role),
    via === "password" && h("button", { onclick: signOut }, "Sign out"),
  );
}

async function signOut() {
  try {
    await request("sign-out", { method: "POST" });
    location.assign(address("sign-in"));
  } catch (error) {
    announce(`You are still signed in: ${error.message}.`);
  }
}

function notices(overview, lost) {
  const notice = (kind, role, ...words) => h("p", { class: `notice ${kind}`, "data-key": kind, role }, words);
  const since = overview ? ` Nothing has been current since ${clock(overview.time)}.` : "";
  const signIn = h("a", { href: address(`sign-in${location.hash}`) }, "Sign in");
  const { role, via } = overview?.caller ?? {};
  const readOnly = ` ${via === "key" ? "this key" : "a viewer"} cannot acknowledge, clear, correct or change anything. `;
  const why = lost && [` ${capital(lost).replace(/\.?$/, ".")} `, live.isSignedOut && signIn];
  return [
    lost && notice("lost", "alert", h("strong", {}, `No live data.${since}`), why),
    overview?.warnings.map((warning) => notice("warning", "alert", capital(warning))),
    overview?.simulated_cameras > 0 &&
      notice("simulated", "note", h("strong", {}, "Simulated:"), whatIsSimulated(overview)),
    role === "viewer" &&
      !live.isSignedOut &&
      notice("read-only", "note", h("strong", {}, "Read only:"), readOnly, via !== "proxy" && signIn),
  ];
}

const whatIsSimulated = ({ simulated_cameras, cameras }) =>
  simulated_cameras === cameras.length
    ? " these cameras and this fog are not real."
    : " the cameras marked as simulated, and their fog, are not real. The others are.";
