// Chooses the page from the address, and draws it whenever anything changes.

import { alertsSection, isUnacknowledged } from "./alerts.js";
import { CameraPage } from "./camera-page.js";
import { chimeForNews } from "./chime.js";
import { CorrectionsPage } from "./corrections-page.js";
import { h, show } from "./dom.js";
import { header } from "./header.js";
import { follow, live } from "./live.js";
import { worstFirst } from "./looks.js";
import { routesSection } from "./routes.js";
import { wallSection } from "./wall.js";

const overviewPage = {
  view() {
    const cameras = live.overview.cameras.toSorted(worstFirst);
    return [alertsSection(cameras), routesSection(live.overview), wallSection(cameras)];
  },
};

function pageAt(hash) {
  const [, name, id] = hash.split("/");
  // Unlike decodeURIComponent, this does not throw on a mistyped address.
  if (name === "camera") return new CameraPage(new URLSearchParams(`id=${id}`).get("id"));
  return name === "corrections" ? new CorrectionsPage() : overviewPage;
}

let page = pageAt(location.hash);

function draw() {
  const waiting = live.overview?.cameras.filter(isUnacknowledged) ?? [];
  const main = document.querySelector("main");
  document.title = `${live.lost ? "NOT LIVE \u00b7 " : waiting.length ? `(${waiting.length}) ` : ""}fogline`;
  document.body.classList.toggle("is-lost", Boolean(live.lost));
  chimeForNews(waiting);
  show(document.querySelector("header"), header(waiting.length));
  try {
    if (live.overview) show(main, page.view());
  } catch (error) {
    // What was drawn before must not stay under a header that says "Live".
    show(main, h("p", { class: "fault" }, `This page cannot be drawn (${error.message}). Reload it.`));
    throw error;
  }
}

addEventListener("redraw", draw);
addEventListener("resize", draw);
addEventListener("hashchange", () => {
  page = pageAt(location.hash);
  scrollTo(0, 0);
  draw();
});
follow();
