import { button, form } from "./actions.js";
import { call, query } from "./api.js";
import { el, field, fill, panel, swatch } from "./dom.js";
import { maskColour, trace, zoneColour } from "./overlay.js";

/** @typedef {{zone: string, points: Point[]}} Draft a shape under way, which is a mask unless it has a name */

/** @type {Record<string, Point | undefined>} */
const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** A point near an edge lands on it, so that a mask leaves no sliver. @param {number} x */
function snap(x) {
  return x < 0.015 ? 0 : x > 0.985 ? 1 : Math.round(x * 1000) / 1000;
}

/**
 * Draws masks and zones on a camera's canvas, with a pointer or the keyboard.
 * @param {string} camera @param {HTMLCanvasElement} canvas @param {() => void} repaint
 */
export function editor(camera, canvas, repaint) {
  const path = "drawing" + query({ camera });
  const body = el("div", "stack");
  /** @type {Draft | null} */
  let draft = null;
  /** @type {Point} */
  let cursor = [0.5, 0.5];
  const finish = button("Finish", async () => {
    if (!draft) return;
    const { zone, points } = draft;
    return change((d) => (zone ? { ...d, zones: { ...d.zones, [zone]: points } } : { ...d, masks: [...(d.masks ?? []), points] }));
  }, "primary");

  /** It reads the drawing afresh, which keeps what another operator has added. @param {(old: Drawing) => Drawing} edit */
  async function change(edit) {
    await call("PUT", path, edit(await call("GET", path)));
    await list();
    body.querySelector("button")?.focus({ preventScroll: true });
    return "The camera has the change.";
  }

  /** @param {Draft | null} next */
  function setDraft(next) {
    draft = next;
    canvas.className = draft ? "drawing" : "";
    canvas.tabIndex = draft ? 0 : -1;
    canvas.role = draft ? "application" : "img";
    repaint();
  }

  /** @param {string} zone */
  function begin(zone) {
    setDraft({ zone, points: [] });
    fill(body, el("p", "quiet", "Click each corner on the picture. Or move with the arrow keys, add a corner with Space, and finish with Enter."),
      el("div", "row", finish, button("Cancel", list)));
    canvas.focus();
  }

  async function list() {
    /** @type {Drawing} */
    const drawing = await call("GET", path);
    setDraft(null);
    const name = el("input", { type: "text", required: true, maxLength: 64 });
    const zones = Object.keys(drawing.zones ?? {});
    /** @param {string} colour @param {string} text @param {(old: Drawing) => Drawing} without */
    const item = (colour, text, without) => el("div", "row spread", el("span", "", swatch(colour), text),
      Object.assign(button("Remove", () => change(without)), { ariaLabel: "Remove " + text }));
    const toggle = button(drawing.require ? "Raise events anywhere" : "Raise events only in these zones",
      () => change((d) => ({ ...d, require: !drawing.require })));
    fill(body,
      el("div", "row", button("Draw a mask", () => begin("")), form("Draw a zone", () => begin(name.value), field("Zone name", name))),
      ...(drawing.masks ?? []).map((mask, i) => item(maskColour, `Mask ${i + 1}`,
        (d) => ({ ...d, masks: (d.masks ?? []).filter((other) => String(other) !== String(mask)) }))),
      ...zones.map((zone) => item(zoneColour, zone,
        (d) => ({ ...d, zones: Object.fromEntries(Object.entries(d.zones ?? {}).filter(([other]) => other !== zone)) }))),
      zones.length > 0 && toggle,
      el("p", "quiet", "A mask is hidden from analysis and from every picture. An event lists the zones that it enters."));
  }

  /** @param {MouseEvent} event */
  function aim(event) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    cursor = [snap((event.clientX - left) / width), snap((event.clientY - top) / height)];
    if (event.type === "click") draft?.points.push(cursor);
    if (draft) repaint();
  }
  canvas.onmousemove = canvas.onclick = aim;
  canvas.onkeydown = (event) => {
    const step = arrows[event.key];
    if (!draft) return;
    if (step) cursor = [snap(cursor[0] + step[0] * 0.02), snap(cursor[1] + step[1] * 0.02)];
    else if (event.key === " ") draft.points.push(cursor);
    else if (event.key === "Backspace") draft.points.pop();
    else if (event.key === "Enter") finish.click();
    else if (event.key === "Escape") list();
    else return;
    event.preventDefault();
    repaint();
  };

  function paint() {
    if (!draft) return;
    const [x, y] = cursor;
    trace(canvas, [...draft.points, cursor, draft.points[0] ?? cursor], draft.zone ? zoneColour : maskColour);
    trace(canvas, [[x - 0.015, y], [x + 0.015, y], cursor, [x, y - 0.02], [x, y + 0.02]], "#ffd84d");
  }

  list().catch((error) => fill(body, el("p", "error", error.message)));
  return { element: panel("Masks and zones", body), paint };
}
