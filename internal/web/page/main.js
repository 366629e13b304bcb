import { call, may, poll } from "./api.js";
import { camera } from "./camera.js";
import { el, fill, find, refill } from "./dom.js";
import { events } from "./events.js";
import { live } from "./live.js";
import { teach } from "./teach.js";

const screens = new Map(Object.entries({ live, camera, events, teach }));

/** @type {State} */
let state;
let visit = new AbortController();

function show() {
  const [name, params] = location.hash.slice(1).split("?");
  const current = screens.has(name) ? name : "live";
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === "#" + current.replace("camera", "live") ? "page" : null;
  }
  visit.abort();
  visit = new AbortController();
  const screen = screens.get(current) ?? live;
  fill(find("main"), screen({ params: new URLSearchParams(params), state: () => state, signal: visit.signal }));
}

poll(new AbortController().signal, 1000, async () => {
  const first = !state;
  state = await call("GET", "state");
  refill(find("#labels"), state.labels, () => state.labels.map((value) => el("option", { value })));
  if (first) {
    find('nav a[href="#teach"]').hidden = !may(state, "administer");
    addEventListener("hashchange", () => {
      show();
      find("main").focus({ preventScroll: true });
    });
    show();
    // The server reads the stored events when it is first asked for them.
    call("GET", "events?limit=0").catch(() => {});
  }
  if (state.trouble) throw new Error(state.trouble);
});
