// A camera's visibility over time, on a log scale. Time without a reading is hatched, and never joined over.

import { h, redraw, svg } from "./dom.js";
import { live } from "./live.js";
import { tone } from "./looks.js";
import { clock, figure, metres, minute } from "./words.js";

const MINUTE_MS = 60_000;
export const DAY_MS = 24 * 60 * MINUTE_MS;
const SPANS = [
  { label: "24 h", ms: DAY_MS, tickMs: 180 * MINUTE_MS },
  { label: "1 h", ms: 60 * MINUTE_MS, tickMs: 10 * MINUTE_MS },
  { label: "10 min", ms: 10 * MINUTE_MS, tickMs: 2 * MINUTE_MS },
];
const SUMMED_UP_AFTER_MS = 60 * MINUTE_MS; // From then on a point stands for minutes, and says until when.
const BOX = { height: 250, left: 62, right: 10, top: 12, bottom: 226 };

export class Chart {
  #span = SPANS[0];
  #pointedMs = null;

  /** `points` are oldest first. Each stands until the next, but for no longer than `lastsMs`. */
  view(points, lastsMs) {
    const endMs = Date.parse(live.overview.time);
    const steps = stepsOf(points, lastsMs, endMs).filter((step) => step.toMs > endMs - this.#span.ms);
    const pointed = steps.findLast((step) => step.ms <= this.#pointedMs);
    const choices = SPANS.map((span) => {
      const onclick = () => this.#change(() => (this.#span = span));
      return h("button", { "aria-pressed": String(span === this.#span), onclick }, span.label);
    });
    return h(
      "section",
      { class: "chart card" },
      h(
        "div",
        { class: "heading" },
        h("h2", {}, "Visibility"),
        h("span", { class: "quiet" }, pointed ? inWords(pointed) : lowest(steps)),
        h("div", { class: "choices" }, choices),
      ),
      this.#plot(steps, endMs, pointed),
      h("p", { class: "quiet" }, "Hatched: no reading. Dotted: a short view, so at least this far."),
    );
  }

  #change(how) {
    how();
    redraw();
  }

  #plot(steps, endMs, pointed) {
    const { floor_m, ceiling_m, limits } = live.overview.scale;
    const { left, top, bottom } = BOX;
    const width = document.querySelector(".chart svg")?.clientWidth || 1000;
    const right = width - BOX.right;
    const startMs = endMs - this.#span.ms;
    const x = (ms) => Math.round(left + (right - left) * Math.max(0, (ms - startMs) / this.#span.ms));
    const y = (m) => top + ((bottom - top) * Math.log(ceiling_m / m)) / Math.log(ceiling_m / floor_m);
    const level = (m, style) => [
      svg("path", { class: "limit", d: `M${left} ${y(m)}H${right}`, style }),
      svg("text", { x: left - 8, y: y(m) + 4, "text-anchor": "end" }, metres(m)),
    ];
    const seen = steps.filter(knownM);
    const msAt = (event) => {
      const offset = event.clientX - event.currentTarget.getBoundingClientRect().left;
      return startMs + (this.#span.ms * (offset - left)) / (right - left);
    };
    return svg(
      "svg",
      {
        height: BOX.height,
        role: "img",
        "aria-label": `Visibility over ${this.#span.label}. ${lowest(steps)}`,
        onpointermove: (event) => this.#change(() => (this.#pointedMs = msAt(event))),
        onpointerleave: () => this.#change(() => (this.#pointedMs = null)),
      },
      hatching(),
      svg("path", { fill: "url(#hatching)", d: `M${left} ${top}H${right}V${bottom}H${left}z` }),
      svg("path", { class: "seen", d: runsOf(seen).map((run) => column(run, x)).join("") }),
      level(ceiling_m),
      limits.map((limit) => level(limit.below_m, tone(limit))),
      ticks(startMs, endMs, this.#span.tickMs * (width < 600 ? 2 : 1)).map((ms) =>
        svg("text", { x: Math.min(x(ms), width - 20), y: bottom + 18, "text-anchor": "middle" }, minute(ms)),
      ),
      svg("path", { class: "trace", d: trace(seen.filter((step) => !step.sees_to_m), x, y) }),
      svg("path", { class: "trace bound", d: trace(seen.filter((step) => step.sees_to_m), x, y) }),
      pointed && svg("path", { class: "cursor", d: `M${x(pointed.ms)} ${top}V${bottom}` }),
    );
  }
}

function stepsOf(points, lastsMs, endMs) {
  return points.map((point, index) => {
    const mostMs = endMs - point.ms > SUMMED_UP_AFTER_MS ? Date.parse(point.until) - point.ms : lastsMs;
    return { ...point, toMs: Math.min(points[index + 1]?.ms ?? endMs, point.ms + mostMs) };
  });
}

/** Steps that follow each other with no gap. */
function runsOf(steps) {
  const runs = [];
  for (const step of steps) {
    if (runs.at(-1)?.at(-1).toMs === step.ms) runs.at(-1).push(step);
    else runs.push([step]);
  }
  return runs;
}

const knownM = (step) => step.sees_to_m ?? step.visibility_m;
const column = (run, x) => `M${x(run[0].ms)} ${BOX.top}H${x(run.at(-1).toMs)}V${BOX.bottom}H${x(run[0].ms)}z`;

function trace(steps, x, y) {
  const onward = (step) => `V${y(knownM(step)).toFixed(1)}H${x(step.toMs)}`;
  const line = (run) => `M${x(run[0].ms)} ${y(knownM(run[0])).toFixed(1)}${run.map(onward).join("")}`;
  return runsOf(steps).map(line).join("");
}

function ticks(startMs, endMs, everyMs) {
  const zoneMs = new Date(endMs).getTimezoneOffset() * MINUTE_MS;
  const firstMs = Math.ceil((startMs - zoneMs) / everyMs) * everyMs + zoneMs;
  const length = Math.floor((endMs - firstMs) / everyMs) + 1;
  return Array.from({ length }, (_, index) => firstMs + index * everyMs);
}

const hatching = () =>
  svg(
    "pattern",
    { id: "hatching", width: 8, height: 8, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" },
    svg("rect", { width: 2, height: 8 }),
  );

const inWords = (step) => `${figure(step) ?? `Unusable (${step.reason})`} at ${clock(step.ms)}`;

function lowest(steps) {
  const seen = steps.filter(knownM);
  if (!seen.length) return "No readings";
  return `Lowest: ${inWords(seen.reduce((low, step) => (knownM(step) < knownM(low) ? step : low)))}`;
}
