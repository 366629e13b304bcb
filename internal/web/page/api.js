import { find } from "./dom.js";

/** @param {Record<string, string> | URLSearchParams} params */
export function query(params) {
  return "?" + new URLSearchParams([...new URLSearchParams(params)].filter(([, value]) => value));
}

/**
 * Calls the API, and throws its message if it refuses.
 * @param {string} method @param {string} path @param {unknown} [body] a file, or else a value for JSON
 * @returns {Promise<any>}
 */
export async function call(method, path, body) {
  // fetch refuses an address that has inherited a login from the page's own.
  const url = location.origin + location.pathname + "api/" + path;
  const response = await fetch(url, { method, body: body instanceof Blob ? body : JSON.stringify(body) }).catch(() => {
    throw new Error("streamrec does not answer, so what is shown may be out of date");
  });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

/** @param {unknown} error */
export function messageOf(error) {
  const text = error instanceof Error ? error.message : String(error);
  return text.startsWith("streamrec") ? text : text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Repeats work while the page is in sight, so that a hidden tab costs the server nothing.
 * @param {AbortSignal} signal @param {number} pause in milliseconds @param {() => Promise<void>} work
 * @param {HTMLElement} [complaint] shows the last failure
 */
export async function poll(signal, pause, work, complaint = find("#trouble")) {
  let said = "";
  while (!signal.aborted) {
    const failure = document.hidden ? said : await work().then(() => "", messageOf);
    if (failure !== said && (failure || complaint.textContent === said)) complaint.textContent = failure;
    said = failure;
    await new Promise((resolve) => setTimeout(resolve, failure ? Math.max(pause, 2000) : pause));
  }
}

/** @param {State} state @param {Right} right */
export function may(state, right) {
  const rights = ["alerts", "view", "administer"];
  return rights.indexOf(state.right) >= rights.indexOf(right);
}
