// Elements are built from nodes and never parsed from text, so a name can never become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Partial<HTMLElementTagNameMap[T]> | string} properties a string is the class
 * @param {Child[]} children
 */
export function el(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, ...children);
  return element;
}

/** @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/** @param {string} selector of an element of index.html */
export function find(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Fills an element only if its data has changed, which keeps the focus and the pictures in it.
 * @param {Element} parent @param {unknown} data @param {() => Child[]} make
 */
export function refill(parent, data, make) {
  const text = JSON.stringify(data);
  if (shown.get(parent) !== text) {
    shown.set(parent, text);
    fill(parent, ...make());
  }
}

/**
 * Returns a function that makes parent hold one element for each key, and keeps those that it has.
 * @template {Element} E
 * @param {Element} parent @param {(key: string) => E} make
 */
export function keyed(parent, make) {
  /** @type {Map<string, E>} */
  let held = new Map();
  return (/** @type {string[]} */ keys) => {
    const next = new Map(keys.map((key) => [key, held.get(key) ?? make(key)]));
    held.forEach((element, key) => next.has(key) || element.remove());
    held = next;
    const elements = [...next.values()];
    elements.forEach((element, i) => parent.children[i] === element || parent.insertBefore(element, parent.children[i] ?? null));
    return elements;
  };
}

/** @param {string} name @param {HTMLElement} control */
export function field(name, control) {
  return el("label", "field", el("span", "", name), control);
}

export function labelInput() {
  const input = el("input", { type: "text", required: true, maxLength: 64 });
  input.setAttribute("list", "labels");
  return input;
}

/** @param {string} title @param {Child[]} children */
export function panel(title, ...children) {
  return el("section", "panel stack", el("h2", "", title), ...children);
}

/** @param {string} colour */
export function swatch(colour) {
  const element = el("span", "swatch");
  element.style.background = colour;
  return element;
}

/** @param {string} time */
export function when(time) {
  return new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
}

/** @param {number} n @param {string} noun */
export function counted(n, noun) {
  return `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;
}
