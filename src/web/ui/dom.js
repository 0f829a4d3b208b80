// DOM construction. Strings become text nodes and are never parsed as markup.

/** @typedef {Node | string | false | null | undefined | Child[]} Child */

/**
 * @param {Child[]} children
 * @returns {(Node | string)[]}
 */
function flattenChildren(children) {
  return children.flatMap((child) => (Array.isArray(child) ? flattenChildren(child) : child || []));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} [attributes]
 *   A function value is registered as the listener for its key, such as `onclick`.
 * @param {Child[]} children
 */
export function createElement(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of flattenChildren(children)) element.append(child);
  return element;
}

/**
 * Replaces the children of `parent`, and restores the focus to the control with the same id.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function replaceContent(parent, ...children) {
  const focusedId = document.activeElement?.id;
  parent.replaceChildren(...flattenChildren(children));
  if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function renderField(label, control) {
  control.id ||= `field-${++fieldCount}`;
  return createElement("div", { class: "field" }, createElement("label", { for: control.id }, label), control);
}

let fieldCount = 0;

/**
 * @param {[value: string, label: string][]} entries
 * @param {string} [selectedValue]
 */
export function renderOptions(entries, selectedValue) {
  return entries.map(([value, label]) => createElement("option", { value, selected: value === selectedValue }, label));
}

/**
 * @param {Child} title
 * @param {Child} subtitle
 * @param {Child[]} actions
 */
export function renderPageHeader(title, subtitle, ...actions) {
  const titleBlock = createElement(
    "div",
    {},
    createElement("h1", { tabindex: -1 }, title),
    createElement("p", { class: "muted" }, subtitle),
  );
  return createElement(
    "div",
    { class: "page-header" },
    titleBlock,
    createElement("div", { class: "actions" }, actions),
  );
}

/**
 * @param {string} title
 * @param {Child} controls Shown beside the title.
 * @param {Child[]} children
 */
export function renderCard(title, controls, ...children) {
  const header = createElement("header", {}, createElement("h2", {}, title), controls);
  return createElement("section", { class: "card", "aria-label": title }, header, children);
}

/**
 * Renders a table in a focusable container that scrolls horizontally.
 * @param {string} label
 * @param {Child} columnHeaders
 * @param {Child} rows
 */
export function renderTable(label, columnHeaders, rows) {
  const header = createElement("thead", {}, createElement("tr", {}, columnHeaders));
  const element = createElement("table", { "aria-label": label }, header, createElement("tbody", {}, rows));
  return createElement("div", { class: "scroll-container", role: "group", "aria-label": label, tabindex: 0 }, element);
}

/** @param {string} text */
export function renderColumnHeader(text) {
  return createElement("th", { scope: "col" }, text);
}

/**
 * @param {string} text
 * @param {"success" | "error" | "warning" | "neutral"} [variant]
 */
export function renderBadge(text, variant = "neutral") {
  return createElement("span", { class: `badge ${variant}` }, text);
}

/**
 * Renders the input for the name of a schema or a list.
 * @param {string} suggestion Characters that a name cannot have are replaced.
 */
export function renderNameInput(suggestion) {
  const value = suggestion.replace(/[^\w.-]+/g, "_").replace(/^\.+/, "");
  return createElement("input", { value, required: true, maxlength: 128, pattern: "[\\w\\-][\\w.\\-]*" });
}
