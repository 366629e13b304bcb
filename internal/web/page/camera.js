import { form } from "./actions.js";
import { call, may, poll, query } from "./api.js";
import { chart } from "./chart.js";
import { el, field, labelInput, panel, refill } from "./dom.js";
import { editor } from "./editor.js";
import { pictureOf, stateTag } from "./live.js";
import { paint } from "./overlay.js";

/** One camera, with what explains its events. @param {Visit} visit */
export function camera({ params, state, signal }) {
  const name = params.get("name") ?? "";
  const canvas = el("canvas", { width: 960, height: 720, role: "img", ariaLabel: "The picture of " + name });
  const status = el("span", "");
  const complaint = el("p", { className: "error", role: "alert" });
  const scores = chart();
  const picture = new Image();
  /** @type {View | undefined} */
  let view;
  const repaint = () => {
    if (view && picture.complete) paint(canvas, picture, view);
    shapes?.paint();
  };
  const shapes = may(state(), "administer") ? editor(name, canvas, repaint) : null;

  poll(signal, 120, async () => {
    const own = state().cameras.find((status) => status.camera === name);
    refill(status, [own?.state, own?.cause], () => [stateTag(own)]);
    const next = /** @type {View} */ (await call("GET", "view" + query({ camera: name, detail: "1" })));
    scores.show(next.labels ?? [], next.samples ?? []);
    if (!next.picture) return;
    picture.src = pictureOf(next);
    await picture.decode();
    view = next;
    repaint();
  }, complaint);

  return el("div", "stack",
    el("div", "row spread", el("div", "row middle", el("h1", "", name), status), el("a", { href: "#events" + query({ camera: name }) }, "Its events")),
    el("div", "columns",
      el("div", "stack", canvas, el("p", "quiet", "Trajectories by part weight: low", el("span", "swatch ramp"), "high"), complaint),
      el("div", "stack", panel("Scores, last 30 s", ...scores.elements), shapes && recent(name), shapes?.element)));
}

/** @param {string} camera */
function recent(camera) {
  const label = labelInput();
  const seconds = el("input", { type: "number", min: "1", max: "10", value: "4", required: true });
  return panel("Teach what just happened", form("Save clip", async () => {
    const example = await call("POST", "examples/recent" + query({ camera }), { label: label.value, seconds: seconds.valueAsNumber });
    return `Saved as “${example.label}”. Retrain under Teach.`;
  }, field("Label", label), field("Last seconds", seconds)));
}
