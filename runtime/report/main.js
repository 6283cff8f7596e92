// The overview, and moving between views. An address is #VIEW or #VIEW/KEY.

/** @type {(view: string, title: string, some: number, all: number, what: string) => Child} */
function card(view, title, some, all, what) {
  const filled = el("div");
  filled.style.width = percent(some, all);
  return all > 0 && tag("a.card", {href: `#${view}`}, title, el("strong", percent(some, all)), el("div.bar", filled),
    el("span.faint", `${number(some)} of ${number(all)} ${what}`));
}

/** @type {(view: string, title: string, kind: string, what: string) => Child} */
const coverageCard = (view, title, kind, what) =>
  card(view, title, requirementsOfKind(kind).filter(isCovered).length, requirementsOfKind(kind).length, what);

function overview() {
  const failed = tests.filter(hasFailed);
  const passed = tests.filter(test => test.outcome === "passed").length;
  const noticed = run.mutants.filter(wasNoticed).length;
  const hasSmallSchema = tables.length > 0 && tables.length <= 12;
  return [
    el("div.row",
      card("tests", "Tests", passed, passed + failed.length, "passed"),
      coverageCard("sql", "SQL coverage", "sql", "rules"),
      coverageCard("c", "C coverage", requirementsOfKind("edge").length ? "edge" : "node",
        requirementsOfKind("edge").length ? "edges" : "nodes"),
      card("mutants", "Mutation score", noticed, noticed + run.mutants.filter(wasMissed).length, "noticed"),
      coverageCard("xml", "XML mutants", "xml", "killed"),
      card("schema", "Tables", tables.filter(isTouched).length, tables.length, "touched")),
    el("div.row",
      el("div",
        failed.length > 0 &&
          section(count(failed.length, "failure"), paged(failed, (test, at) => showTest(test, at === 0), 20)),
        run.findings.length > 0 &&
          section(count(run.findings.length, "finding"),
            paged(run.findings, (one, at) => showFinding(one, !at), 20))),
      el("div",
        run.curves.length > 0 && section("Coverage over time", curveChart()),
        hasSmallSchema && section("Schema", wholeDiagram()))),
    el("p.faint", el("code", `dbassay ${run.arguments.join(" ")}`),
      run.engine !== "none" && ` · ${run.engine}`, ` · ${duration(run.seconds)}`),
  ];
}

/** @type {{name: string, title: string, size: number, show: (key: string) => Child[]}[]} */
const views = [
  {name: "overview", title: "Overview", size: 1, show: overview},
  {name: "tests", title: "Tests", size: run.tests.length, show: testsView},
  {name: "sql", title: "SQL", size: run.statements.length, show: sqlView},
  {name: "c", title: "C", size: cRequirements.length, show: cView},
  {name: "mutants", title: "Mutants", size: run.mutants.length, show: mutantsView},
  {name: "xml", title: "XML", size: requirementsOfKind("xml").length, show: xmlView},
  {name: "order", title: "Order", size: run.curves.length, show: orderView},
  {name: "schema", title: "Schema", size: tables.length, show: schemaView},
].filter(view => view.size > 0);

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const tabs = views.map((view, at) => tag("a", {href: `#${view.name}`, title: `Key ${at + 1}`}, view.title));

/**
 * An address that was cut short names nothing.
 * @param {string} key
 */
function decoded(key) {
  try {
    return decodeURIComponent(key);
  } catch {
    return "";
  }
}

/**
 * An address is left as it was, with its search, its open entries and its place, for when one comes back.
 * @type {Map<string, {content: Element, top: number, focus: Element?}>}
 */
const visited = new Map();
let shown = "";

function route() {
  const content = main.querySelector(":scope > div");
  if (content) visited.set(shown, {content, top: scrollY, focus: main.querySelector(":focus")});
  const [name, key = ""] = location.hash.slice(1).split("/");
  const view = views.find(each => each.name === name) ?? views[0];
  tabs.forEach((tab, at) =>
    views[at] === view ? tab.setAttribute("aria-current", "page") : tab.removeAttribute("aria-current"));
  document.title = `${view.title} · ${run.project} · dbassay`;
  shown = `${view.name}/${key}`;
  const before = visited.get(shown);
  const parts = before ? [] : view.show(decoded(key));
  main.replaceChildren(
    before?.content ?? el("div", parts.length ? parts : section(`This run has no "${decoded(key)}"`)));
  if (content) (/** @type {HTMLElement?} */ (before?.focus) ?? main).focus({preventScroll: true});
  scrollTo(0, before?.top ?? 0);
  if (!before) main.querySelector(".target")?.scrollIntoView({block: "center"});
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const themeButton = el("button", "Dark");

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.classList.toggle("dark", isDark);
  themeButton.setAttribute("aria-pressed", String(isDark));
}

prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
themeButton.addEventListener("click", () => setTheme(!document.documentElement.classList.contains("dark")));
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
addEventListener("keydown", event => {
  const isTyping = event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (isTyping && event.key === "Escape") main.focus({preventScroll: true});
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const view = views[+event.key - 1];
  if (view) location.hash = view.name;
  if (event.key !== "/") return;
  event.preventDefault();
  main.querySelector("input")?.focus();
});

document.querySelector("header")?.append(
  el("h1", el("span.faint", "dbassay "), run.project), tag("nav", {"aria-label": "Views"}, tabs), themeButton);
setTheme(prefersDark.matches);
route();
