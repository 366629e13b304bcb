import { messageOf } from "./api.js";
import { el, find } from "./dom.js";

/** @typedef {() => Promise<string | void> | string | void} Action it returns what to tell the operator */

let fading = 0;

/** @param {string} text @param {boolean} failed */
function notify(text, failed) {
  const notice = find("#notice");
  // A modal dialog hides all that is outside it.
  (document.querySelector("dialog[open]") ?? document.body).append(notice);
  notice.textContent = text;
  notice.className = failed ? "error" : "";
  clearTimeout(fading);
  fading = setTimeout(() => (notice.textContent = ""), failed ? 12000 : 5000);
}

/** Runs an action once at a time. Disabling the control would take the focus from it. @param {HTMLElement} control @param {Action} action */
async function run(control, action) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    const text = await action();
    if (text) notify(text, false);
  } catch (error) {
    notify(messageOf(error), true);
  }
  control.ariaBusy = null;
}

/** @param {string} text @param {Action} action */
export function button(text, action, className = "") {
  const control = el("button", { type: "button", className }, text);
  control.onclick = () => run(control, action);
  return control;
}

/** @param {string} text of its button @param {Action} action @param {HTMLElement[]} fields */
export function form(text, action, ...fields) {
  const control = el("form", "row", ...fields, el("button", "", text));
  control.onsubmit = (event) => {
    event.preventDefault();
    run(control, action);
  };
  return control;
}
