// The pieces of every view. The run's text enters the page only as text nodes, here.

/** @typedef {Node | string | false | null | undefined} Child */

const PAGE_SIZE = 100;
const SVG_TAGS = new Set(["svg", "g", "path", "rect", "line", "text", "marker", "title"]);

/**
 * Spells out what would be unseen, or would turn the text around.
 * @param {string} text
 */
const visible = text => text.replace(/(?![\t\r\n\f])[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
  character => `\\u{${character.charCodeAt(0).toString(16)}}`);

/**
 * @param {string} name a tag, and classes behind dots. "svg:a" is SVG's link
 * @param {Record<string, string | number>} attributes
 * @param {(Child | Child[])[]} children
 */
function tag(name, attributes, ...children) {
  const [kind, ...classes] = name.split(".");
  const node = SVG_TAGS.has(kind) || kind === "svg:a"
    ? document.createElementNS("http://www.w3.org/2000/svg", kind.replace("svg:", ""))
    : document.createElement(kind);
  node.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, String(value));
  for (const child of children.flat()) if (child) node.append(typeof child === "string" ? visible(child) : child);
  return node;
}

/** @type {(name: string, ...children: (Child | Child[])[]) => HTMLElement | SVGElement} */
const el = (name, ...children) => tag(name, {}, ...children);
/** @type {(view: string, key: string | number) => string} */
const address = (view, key) => `#${view}/${encodeURIComponent(key)}`;
/** @type {(view: string, key: string | number, label: Child) => Node} */
const link = (view, key, label) => tag("a", {href: address(view, key)}, label);
/** @type {(style: string, text: string) => Node} */
const badge = (style, text) => el(`span.badge.${style}`, text);
/** @type {(title: Child, ...children: (Child | Child[])[]) => Node} */
const section = (title, ...children) => el("section", el("h2", title), ...children);
/** @type {(title: string, items: Child[]) => Child} */
const part = (title, items) => items.length > 0 && el("div", el("h3", title), items);
/** @type {(items: (Child | Child[])[]) => Node[]} */
const plainList = items => items.length ? [el("ul.plain", items.map(item => el("li", item)))] : [];

/** @param {number} value */
const number = value => value.toLocaleString("en");
/** @type {(value: number, noun: string) => string} */
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
/**
 * Rounded down, so that only the whole shows as 100%.
 * @type {(some: number, all: number) => string}
 */
const percent = (some, all) => `${Math.floor(some * 1000 / all) / 10}%`;
/** @param {number} seconds */
const duration = seconds =>
  seconds < 1 ? `${+(seconds * 1000).toPrecision(3)}\xa0ms` : `${+seconds.toFixed(2)}\xa0s`;
/** @param {Place} at */
const place = at => at.file ? at.file + (at.line ? `:${at.line}` : "") : "";
/**
 * It leaves no half of a surrogate pair.
 * @type {(text: string, most: number) => string}
 */
const shorten = (text, most) =>
  text.length > most ? `${text.slice(0, most / 2)}…${text.slice(1 - most / 2)}`.replace(/\p{Cs}/gu, "") : text;

/** @type {(some: number, all: number) => Node} */
const share = (some, all) => badge(some === all ? "good" : some ? "warn" : "bad", `${number(some)}/${number(all)}`);

/**
 * Colours the lines that begin with +, - and ~.
 * @param {string?} text
 */
function diff(text) {
  /** @type {Record<string, string>} */
  const styles = {"+": "good", "-": "bad", "~": "warn"};
  const lines = text?.trimEnd().split("\n") ?? [];
  return text && el("pre", lines.map(line => el(`span.${styles[/^\s*([-+~]) /.exec(line)?.[1] ?? ""] ?? ""}`, line)));
}

/**
 * Its body is made when it is first opened.
 * @param {Child[]} summary
 * @param {() => (Child | Child[])[]} body
 * @param {boolean} isOpen
 */
function fold(summary, body, isOpen) {
  const details = tag("details", isOpen ? {open: ""} : {}, el("summary", summary));
  const fill = () => details.children.length > 1 || details.append(el("div", ...body()));
  details.addEventListener("toggle", fill);
  if (isOpen) fill();
  return details;
}

/**
 * Shows the first `size` items, and more on request.
 * @template T
 * @param {T[]} items
 * @param {(item: T, at: number) => Node} show
 */
function paged(items, show, size = PAGE_SIZE) {
  const list = el("div");
  const more = el("button");
  const extend = (/** @type {number} */ by) => {
    const from = list.children.length;
    items.slice(from, from + by).forEach((item, at) => list.append(show(item, from + at)));
    more.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    if (list.children.length === items.length) more.remove();
    return list.children[from];
  };
  const whole = el("div", list, more);
  more.addEventListener("click", () =>
    /** @type {HTMLElement?} */ (extend(PAGE_SIZE).querySelector("summary, a"))?.focus());
  extend(size);
  return whole;
}

/**
 * A list with a search box, and a choice among the items' groups.
 * @template T
 * @param {T[]} items
 * @param {{noun: string, text: (item: T) => string, group: (item: T) => string,
 *     show: (item: T, isOpen: boolean) => Node}} spec
 */
function searchable(items, {noun, text, group, show}) {
  const box = /** @type {HTMLInputElement} */ (
    tag("input", {type: "search", placeholder: "Search (/)", "aria-label": `Search ${noun}s`}));
  const choice = /** @type {HTMLSelectElement} */ (tag("select", {"aria-label": `Which ${noun}s`},
    tag("option", {value: ""}, "all"), distinct(items.map(group)).map(name => el("option", name))));
  const status = tag("span.faint", {role: "status"});
  const results = el("div");
  const update = () => {
    const words = box.value.toLowerCase().split(/\s+/);
    const found = items.filter(item => {
      const haystack = text(item).toLowerCase();
      return (!choice.value || group(item) === choice.value) && words.every(word => haystack.includes(word));
    });
    status.textContent = count(found.length, noun);
    results.replaceChildren(paged(found, item => show(item, found.length === 1)));
  };
  box.addEventListener("input", update);
  choice.addEventListener("change", update);
  update();
  return el("div", el("div.tools", box, choice, status), results);
}

/** @type {(title: string, list: Test[]) => Child} */
const testLinks = (title, list) => list.length > 0 &&
  part(title, [paged(list, test => el("div", link("tests", test.name, test.name)), 5)]);

/** @type {(title: string, list: Statement[]) => Child} */
const statementLinks = (title, list) => list.length > 0 && part(title, [
  paged(list, statement => el("div", link("sql", statement.id, el("code", shorten(statement.normal, 140)))), 10)]);
