import { call, may, poll, query } from "./api.js";
import { counted, el, keyed, refill } from "./dom.js";

/** @param {Status | undefined} status */
export function stateTag(status) {
  const state = status?.state ?? "offline";
  return el("span", "tag " + state, "● " + state + (status?.cause ? ": " + status.cause : ""));
}

/** @param {View} view */
export function pictureOf(view) {
  return "data:image/jpeg;base64," + view.picture;
}

/** The grid of cameras. @param {Visit} visit */
export function live({ state, signal }) {
  const grid = el("div", "cards large");
  const summary = el("p", "quiet");
  const arrange = keyed(grid, (name) => el("a", {
    className: "card", href: may(state(), "view") ? "#camera" + query({ name }) : "#events" + query({ camera: name }),
  }, el("img", { alt: "", hidden: true }), el("div", "stack")));
  /** @type {Map<string, string[]>} the labels of each camera's open events */
  const alarms = new Map();
  /** @type {Set<string>} */
  const asking = new Set();

  /** @param {HTMLElement} tile @param {Status} status */
  async function refresh(tile, status) {
    const { camera } = status;
    const [picture, caption] = /** @type {[HTMLImageElement, HTMLElement]} */ ([...tile.children]);
    const open = alarms.get(camera) ?? [];
    tile.classList.toggle("alarm", open.length > 0);
    refill(caption, [status.state, status.cause, open], () => [
      el("span", "row spread", el("strong", "", camera), stateTag(status)), open.length > 0 && el("span", "tag wrong", open.join(", ")),
    ]);
    const { top, bottom } = tile.getBoundingClientRect();
    if (!may(state(), "view") || bottom < 0 || top > innerHeight || asking.has(camera)) return;
    asking.add(camera);
    /** @type {View | null} */
    const view = status.state === "offline" ? null : await call("GET", "view" + query({ camera })).catch(() => null);
    asking.delete(camera);
    alarms.set(camera, [...new Set((view?.events ?? []).map((event) => event.label))]);
    // An old picture would pass for a live one.
    if (!view) picture.hidden = true;
    if (view?.picture) Object.assign(picture, { src: pictureOf(view), hidden: false });
  }

  poll(signal, 500, async () => {
    const { cameras } = state();
    const online = cameras.filter((status) => status.state === "online").length;
    summary.textContent = cameras.length ? `${online} of ${counted(cameras.length, "camera")} online`
      : "No camera yet. Add one under sources in the pipeline, or publish frames on streamrec.frames.CAMERA.";
    arrange(cameras.map((status) => status.camera)).forEach((tile, i) => refresh(tile, cameras[i]));
  });
  return el("div", "stack", el("div", "row spread", el("h1", "", "Live"), summary), grid);
}
