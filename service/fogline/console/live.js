// Keeps the overview current. It asks rather than listens: silence on an open stream looks like clear weather.

import { ask } from "./api.js";
import { redraw } from "./dom.js";

const EVERY_MS = 1000;
const LONGEST_PAUSE_MS = 3000;
const TOO_OLD_MS = 10_000;
const ROLES = ["viewer", "operator", "admin"];

/** `lost` says why the service is out of reach. The overview then holds no reading and no clear camera. */
export const live = { overview: null, lost: null, isSignedOut: false };

let answeredAt = Date.now();
let askNow = () => {};

export const refresh = () => askNow();
export const cameraById = (id) => live.overview?.cameras.find((camera) => camera.id === id);
export const hasRole = (role) => ROLES.indexOf(live.overview?.caller.role) >= ROLES.indexOf(role);
export const isPerson = (via) => via === "password" || via === "proxy";

export async function follow() {
  // A sleeping computer or a hidden tab stops the timers. What it wakes up to is not current.
  const checkAge = () => {
    if (!live.lost && !document.hidden && Date.now() - answeredAt > TOO_OLD_MS) {
      lose("the last update is too old");
      refresh();
    }
  };
  setInterval(checkAge, 500);
  document.addEventListener("visibilitychange", checkAge);
  for (;;) {
    const askedAt = performance.now();
    await update();
    // A large fleet is asked less often, to leave the service time for other work.
    const pauseMs = Math.min(Math.max(EVERY_MS, 10 * (performance.now() - askedAt)), LONGEST_PAUSE_MS);
    await new Promise((resolve) => setTimeout((askNow = resolve), pauseMs));
  }
}

async function update() {
  try {
    live.overview = await ask("console/overview");
  } catch (error) {
    live.isSignedOut = error.status === 401;
    return lose(error.message);
  }
  [live.lost, live.isSignedOut] = [null, false];
  answeredAt = Date.now();
  redraw();
}

function lose(why) {
  live.overview &&= blindfolded(live.overview);
  live.lost = why;
  redraw();
}

/** Alerts stay, unconfirmed, since silence never clears one. Every figure goes. */
function blindfolded(overview) {
  const cameras = overview.cameras.map(({ id, name, route, km, alert }) => ({
    ...{ id, name, route, km, state: "unknown", sight: alert ? "fog" : "blind" },
    alert: alert && { ...alert, confirmed: false, reason: "no contact with the service" },
  }));
  const routes = overview.routes.map((route) => ({
    ...route,
    banks: route.banks.map(({ from_km, to_km, severity, severity_number, below_m, advice }) => ({
      ...{ from_km, to_km, severity, severity_number, below_m, advice, confirmed: false, blind: [] },
    })),
  }));
  return { ...overview, warnings: [], cameras, routes };
}
