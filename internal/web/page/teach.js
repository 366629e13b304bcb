import { button, form } from "./actions.js";
import { call, poll, query } from "./api.js";
import { cards } from "./cards.js";
import { el, field, labelInput, panel, refill } from "./dom.js";

/** @param {string} caption @param {Tally[]} tallies */
function results(caption, tallies) {
  return el("table", "", el("caption", "", caption),
    el("tr", "", ...["Label", "Clips", "Old model right", "New model right"].map((text) => el("th", { scope: "col" }, text))),
    ...tallies.map((t) => el("tr", "", el("th", { scope: "row" }, t.label), ...[t.clips, t.old, t.new].map((n) => el("td", "", String(n))))));
}

/** The labelled clips, and the model that they teach. @param {Visit} visit */
export function teach(visit) {
  const [model, progress, counts] = [el("div", { className: "stack", tabIndex: -1 }), el("div", "stack"), el("p", "quiet")];
  const complaint = el("p", { className: "error", role: "alert" });
  const list = cards(visit, "teach", reload);

  /** @param {string} method @param {string} path @param {string} [news] @param {unknown} [body] */
  const act = (method, path, news, body) => async () => {
    showTraining(await call(method, path, body));
    model.focus({ preventScroll: true });
    return news;
  };

  /** @param {Training} training */
  function showTraining({ job, model: id, base }) {
    refill(progress, job, () => [el("p", "", job.phase), el("progress", job.steps ? { value: job.step, max: job.steps } : {})]);
    refill(model, [job.state, job.model, id, base], () => {
      const inUse = el("p", "", `In use: ${id}, ${id === base ? "the pipeline's own" : "taught here"}. `, el("a", { href: "api/model" }, "Download"));
      if (job.state === "running") return [inUse, progress, el("div", "row", button("Stop", act("DELETE", "training")))];
      if (job.state === "ready") {
        return [inUse,
          job.held_out ? results("Held-out clips, against a trial model that was taught without them", job.held_out)
            : el("p", "tag", "No clip could be held out, which takes two of one label. The results below do not show how the model does on new footage."),
          results("All clips, which the new model was taught", job.taught ?? []),
          el("div", "row", button("Use the new model", act("POST", "model/approve", "The cameras use the new model.", { model: job.model }), "primary"),
            button("Discard", act("DELETE", "training")))];
      }
      return [inUse, job.error && el("p", { className: "error", role: "alert" }, job.error),
        el("div", "row", button("Retrain", act("POST", "training"), "primary"),
          id !== base && button("Roll back", act("POST", "model/roll-back", "The cameras use the model before.")))];
    });
  }

  async function reload() {
    showTraining(await call("GET", "training"));
    /** @type {List & {counts: Record<string, number>}} */
    const answer = await call("GET", "examples" + query(visit.params));
    counts.textContent = Object.entries(answer.counts).map(([label, n]) => `${label}: ${n}`).join(" · ")
      || "None yet. Mark events under Events, save a camera's last seconds under Live, or add a file.";
    list.show(answer);
  }

  const label = labelInput();
  const files = el("input", { type: "file", required: true, multiple: true, accept: "video/*,.mkv,.ts" });
  async function add() {
    for (const file of [...(files.files ?? [])]) {
      await call("POST", "examples/file" + query({ label: label.value }), file).catch((error) => {
        throw new Error(`the file ${file.name} and those after it were not added: ${error.message}`);
      });
    }
    files.value = "";
    await reload();
    return "Added.";
  }

  poll(visit.signal, 1000, reload, complaint);
  return el("div", "stack", el("h1", "", "Teach"), complaint,
    el("div", "columns", panel("Model", model),
      panel("Add video files", form("Add", add, field("Label", label), field("Videos", files)),
        el("p", "quiet", "Each shows one action, in 1 to 60 s. The label normal is for what should raise no event."))),
    el("div", "row spread", el("h2", "", "Labelled clips"), el("a", { className: "button", href: "api/examples.zip" }, "Export as a data set")),
    counts, ...list.elements);
}
