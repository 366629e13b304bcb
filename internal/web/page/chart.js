import { el, fill, swatch } from "./dom.js";
import { pen, trace } from "./overlay.js";

const seconds = 30;

/** @param {string} label @param {number} i */
function colourOf(label, i) {
  return label === "normal" ? "#7d8899" : `hsl(${(40 + i * 137.5) % 360} 90% 65%)`;
}

/** Each label's score over time. A line breaks where too little moves. */
export function chart() {
  const canvas = el("canvas", { className: "chart", width: 880, height: 280, ariaHidden: "true" });
  const legend = el("p", "row");

  /** @param {string[]} labels @param {Sample[]} samples */
  function show(labels, samples) {
    const c = pen(canvas);
    const level = (/** @type {number} */ score) => 0.92 - 0.84 * score;
    c.clearRect(0, 0, canvas.width, canvas.height);
    Object.assign(c, { font: "22px system-ui, sans-serif", fillStyle: "#a3aebd", textBaseline: "middle" });
    for (const score of [0, 0.5, 1]) {
      trace(canvas, [[0.06, level(score)], [1, level(score)]], "#364050", 1.5);
      c.fillText(String(score), 8, level(score) * canvas.height);
    }
    const last = samples.at(-1);
    labels.forEach((label, i) => {
      /** @type {Point[][]} */
      const runs = [[]];
      for (const { offset, scores } of samples) {
        if (scores) runs[0].push([0.99 - 0.93 * ((last?.offset ?? 0) - offset) / seconds, level(scores[i])]);
        else runs.unshift([]);
      }
      for (const run of runs) trace(canvas, run, colourOf(label, i), 4);
    });
    fill(legend, ...labels.map((label, i) => el("span", "", swatch(colourOf(label, i)), `${label} ${last?.scores?.[i].toFixed(2) ?? "–"}`)));
  }
  return { elements: [canvas, legend], show };
}
