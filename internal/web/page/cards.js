import { button, form } from "./actions.js";
import { call, may, query } from "./api.js";
import { el, field, fill, keyed, labelInput, refill, when } from "./dom.js";

/** @param {Row} row @param {string} suffix */
function footage(row, suffix) {
  return "api/footage/" + encodeURIComponent(row.id + suffix);
}

/** @param {Row} row */
function title({ event, marked }) {
  return event ? `${event.label} ${event.score.toFixed(2)}` : marked;
}

/** @param {Row} row */
function verdict({ event, marked }) {
  if (!event || !marked) return event?.test && el("span", "tag", "test");
  if (marked === event.label) return el("span", "tag right", "marked right");
  return marked === "normal" ? el("span", "tag wrong", "marked wrong") : el("span", "tag", "marked " + marked);
}

/** @param {Row} row */
function caption({ event, clip }) {
  const time = event?.start ?? clip?.end;
  const length = event && (event.end ? Math.round((Date.parse(event.end) - Date.parse(event.start)) / 1000) + " s" : "going on");
  const place = [event?.camera ?? (clip?.camera || "Added file"), ...(event?.zones ?? []), length];
  return [el("span", "", place.filter(Boolean).join(" · ")), time && el("span", "quiet", when(time))];
}

/**
 * A page of events or examples, each of which opens for review.
 * @param {Visit} visit @param {string} screen its name in the address @param {() => Promise<void>} reload
 */
export function cards({ params, state, signal }, screen, reload) {
  const grid = el("div", "cards");
  const pager = el("div", "row");
  const [heading, media, about, controls] = [el("h2", { id: "review" }), el("div", ""), el("div", "row spread"), el("div", "row")];
  /** @type {HTMLDialogElement} */
  const dialog = el("dialog", "panel", el("div", "stack", el("div", "row spread", heading, button("Close", () => dialog.close())), media, about, controls));
  dialog.setAttribute("aria-labelledby", heading.id);
  const pictures = may(state(), "view");
  /** @type {Row[]} */
  let rows = [];
  let open = "";

  function release() {
    open = "";
    refill(media, null, () => []);
    dialog.querySelectorAll("#notice").forEach((notice) => document.body.append(notice));
  }
  dialog.onclose = () => dialog.open || release();
  signal.addEventListener("abort", release);

  /** @param {Row} row */
  function present(row) {
    heading.textContent = title(row);
    fill(about, ...caption(row), verdict(row));
    refill(media, [row.id, row.snapshot && !row.clip, !row.clip], () => {
      if (!pictures) return [];
      if (row.clip) return [el("video", { src: footage(row, ".mp4"), controls: true, muted: true, autoplay: true, playsInline: true })];
      return [row.snapshot && el("img", { src: footage(row, ".jpg"), alt: "Snapshot" }), el("p", "quiet", row.snapshot
        ? "The clip comes 5 s after the event ends." : "There is no footage, so a mark teaches nothing. Turn on record for the camera.")];
    });
  }

  /** @param {Row} row */
  function review(row) {
    open = row.id;
    present(row);
    /** @param {string} [label] without one, the label is taken back */
    const mark = async (label) => {
      await call(label ? "PUT" : "DELETE", "examples/" + encodeURIComponent(row.id), label && { label });
      dialog.close();
      await reload();
      return label ? "Marked. Retrain under Teach to use it." : "The label is removed.";
    };
    const { event } = row;
    const label = labelInput();
    fill(controls, ...(may(state(), "administer") ? [
      event && button("Right", () => mark(event.label)), event && button("Wrong", () => mark("normal")),
      form("Relabel", () => mark(label.value), field("It is really", label)),
      row.marked && button(event ? "Remove the mark" : "Delete the clip", () => (event || confirm("Delete this clip for good?") ? mark() : undefined)),
    ] : []));
    dialog.showModal();
  }

  const arrange = keyed(grid, (id) => el("button", { className: "card", onclick: () => rows.filter((row) => row.id === id).forEach(review) }));

  /** @param {List} list */
  function show(list) {
    rows = list.rows;
    arrange(rows.map((row) => row.id)).forEach((card, i) => {
      const row = rows[i];
      if (row.id === open) present(row);
      refill(card, row, () => [
        pictures && row.snapshot && el("img", { src: footage(row, ".jpg"), alt: "", loading: "lazy" }),
        el("span", "stack", el("span", "row spread", el("strong", "", title(row)), verdict(row)), ...caption(row),
          row.clip ? el("span", "quiet playable", "▶ clip") : screen === "teach" && el("span", "tag", "no clip to learn from")),
      ]);
    });
    const link = (/** @type {string} */ text, before = "") =>
      el("a", { className: "button", href: "#" + screen + query({ ...Object.fromEntries(params), before }) }, text);
    const last = list.more && rows.at(-1)?.id;
    refill(pager, last, () => [params.has("before") && link("Newest"), last && link("Older", last)]);
  }
  return { elements: [grid, pager, dialog], show };
}
