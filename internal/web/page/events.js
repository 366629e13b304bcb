import { button, form } from "./actions.js";
import { call, may, poll, query } from "./api.js";
import { cards } from "./cards.js";
import { counted, el, field, refill, when } from "./dom.js";

/** A datetime-local input holds local time, and the API takes UTC. @param {string | null} time */
function timeInput(time) {
  const input = el("input", { type: "datetime-local", step: "1" });
  const date = new Date(time ?? NaN);
  input.valueAsNumber = Math.floor(date.getTime() / 1000) * 1000 - date.getTimezoneOffset() * 60000;
  return input;
}

/** @param {HTMLInputElement} input */
function timeOf(input) {
  return input.value && new Date(input.value).toISOString();
}

/** It offers names, and takes any: old events may be of a camera or label that is gone. @param {string} id @param {string | null} value @param {string[]} names */
function nameField(id, value, names) {
  const input = el("input", { type: "text", value: value ?? "", placeholder: "Any" });
  input.setAttribute("list", "known" + id);
  const element = field(id, input);
  element.append(el("datalist", { id: "known" + id }, ...names.map((value) => el("option", { value }))));
  return { input, element };
}

/** The bars narrow the list to their time, as From and To do for the keyboard. @param {Timeline} timeline @param {Record<string, string>} filter */
function bars({ from, to, counts }, filter) {
  const step = (Date.parse(to) - Date.parse(from)) / counts.length;
  const edge = (/** @type {number} */ i) => new Date(Date.parse(from) + i * step).toISOString();
  return counts.map((count, i) => {
    const bar = el("span", "");
    bar.style.height = count ? Math.max(100 * count / Math.max(...counts), 5) + "%" : "0";
    const link = { href: "#events" + query({ ...filter, from: edge(i), to: edge(i + 1) }), title: `${counted(count, "event")} from ${when(edge(i))}` };
    return el("a", count ? { ...link, tabIndex: -1 } : {}, bar);
  });
}

/** The timeline and list of events. @param {Visit} visit */
export function events(visit) {
  const { params, state, signal } = visit;
  const camera = nameField("Camera", params.get("camera"), state().cameras.map((status) => status.camera));
  const label = nameField("Label", params.get("label"), state().labels.filter((name) => name !== "normal"));
  const [from, to] = [timeInput(params.get("from")), timeInput(params.get("to"))];
  const typed = () => ({ camera: camera.input.value, label: label.input.value, from: timeOf(from), to: timeOf(to) });
  const total = el("p", "quiet", "Reading the stored events…");
  const complaint = el("p", { className: "error", role: "alert" });
  const [timeline, ends] = [el("div", { className: "timeline", ariaHidden: "true" }), el("div", "row spread quiet")];
  const list = cards(visit, "events", reload);

  async function reload() {
    /** @type {List & {timeline: Timeline}} */
    const answer = await call("GET", "events" + query(params));
    total.textContent = counted(answer.total, "event");
    refill(timeline, answer.timeline.counts, () => bars(answer.timeline, { camera: params.get("camera") ?? "", label: params.get("label") ?? "" }));
    refill(ends, answer.timeline, () => [el("span", "", when(answer.timeline.from)), el("span", "", when(answer.timeline.to))]);
    list.show(answer);
  }

  async function erase() {
    const { camera, from, to } = typed();
    if (!camera || !from || !to) throw new Error("to erase footage, fill in Camera, From and To");
    if (!confirm(`Erase all footage of ${camera} from ${when(from)} to ${when(to)} for good, labelled clips included? The events stay.`)) return;
    const { erased } = await call("DELETE", "footage" + query({ camera, from, to }));
    await reload();
    return `Erased ${counted(erased, "file")}.`;
  }

  poll(signal, 2000, reload, complaint);
  return el("div", "stack",
    el("div", "row spread", el("div", "row middle", el("h1", "", "Events"), total),
      el("div", "row",
        el("a", { className: "button", href: "api/events.csv" + query(params) }, "Export CSV"),
        may(state(), "administer") && button("Erase footage…", erase))),
    el("div", "panel stack",
      form("Filter", () => void (location.hash = "events" + query(typed())), camera.element, label.element, field("From", from), field("To", to)),
      timeline, ends),
    complaint, ...list.elements);
}
