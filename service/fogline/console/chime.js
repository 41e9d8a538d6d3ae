// A sound for a new or worsened alert, and for losing the service. Browsers allow none before a click.

import { h, redraw } from "./dom.js";
import { live } from "./live.js";

let speaker = null;
let heard = new Set();

export function soundButton() {
  const onclick = () => {
    speaker?.close();
    speaker = speaker ? null : new AudioContext();
    chime();
    redraw();
  };
  return h("button", { "aria-pressed": String(Boolean(speaker)), onclick }, `Sound ${speaker ? "on" : "off"}`);
}

export function chimeForNews(unacknowledged) {
  const calls = [live.lost && "lost", ...unacknowledged.map(({ alert }) => `${alert.id} ${alert.below_m}`)];
  if (calls.some((call) => call && !heard.has(call))) chime();
  heard = new Set(calls);
}

function chime() {
  if (!speaker) return;
  const [now, note, volume] = [speaker.currentTime, speaker.createOscillator(), speaker.createGain()];
  note.frequency.setValueAtTime(880, now).setValueAtTime(660, now + 0.2);
  volume.gain.setValueAtTime(0.3, now).exponentialRampToValueAtTime(0.001, now + 0.9);
  note.connect(volume).connect(speaker.destination);
  note.start();
  note.stop(now + 0.9);
}
