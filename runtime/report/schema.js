// The tables, their foreign keys, and what the tests read and write.

const MOST_DRAWN = 60;
const BOX = {width: 176, gap: 44, line: 16, columns: 8, letters: 20};

const columnsOfTable = index(run.columns, column => column.table);
const referencesOfTable = index(run.references, reference => reference.table);
const referencesToTable = index(run.references, reference => reference.parent);

/** @param {string} table */
const parentsOf = table => distinct(referencesOfTable(table).map(reference => reference.parent));
/** @param {Use[]} uses */
const statementsOf = uses => distinct(uses.map(use => use.statement)).flatMap(statementsWithId);
/** @param {Use[]} uses */
const testsOf = uses => distinct(statementsOf(uses).flatMap(statement => statement.tests)).flatMap(testsWithId)
  .filter(test => !test.isFixture);

/**
 * What ran only outside the tests, as migrations do, does not count.
 * @param {Use[]} uses
 */
function access(uses) {
  const tested = uses.filter(use => statementsWithId(use.statement).some(
    statement => statement.tests.some(id => !testsWithId(id)[0]?.isFixture)));
  if (!tested.length) return {name: "untouched", style: "faint"};
  return tested.some(use => use.writes) ? {name: "written", style: "good"} : {name: "read", style: "read"};
}

/** @param {string} table */
const isTouched = table => access(usesOfTable(table)).name !== "untouched";

// A table that the schema lacks and no test touches was a step of some migration.
const tables = distinct([...run.columns, ...run.uses].map(({table}) => table))
  .filter(table => columnsOfTable(table).length || isTouched(table)).sort();

/** @param {string} table */
function columnsOf(table) {
  const usesOfColumn = index(usesOfTable(table), use => use.column);
  const names = columnsOfTable(table).length ? columnsOfTable(table)
    : distinct(usesOfTable(table).map(use => use.column)).filter(Boolean).map(name => ({name, isKey: 0}));
  return names.map(({name, isKey}) => ({name, isKey, access: access(usesOfColumn(name))}));
}

/** @param {Use[]} uses */
function tableLinks(uses) {
  const writes = new Set(uses.filter(use => use.writes).map(use => use.table));
  return part("Tables", distinct(uses.map(use => use.table)).map(table => el("span.chip",
    link("schema", table, table), " ", writes.has(table) ? badge("good", "written") : badge("read", "read"))));
}

/** @type {(table: string, mostColumns: number) => {node: Element, height: number}} */
function tableBox(table, mostColumns) {
  const {name, style} = access(usesOfTable(table));
  const columns = columnsOf(table);
  const shown = columns.slice(0, columns.length > mostColumns ? Math.max(mostColumns - 1, 0) : mostColumns);
  const note = isTouched(table) ? `${name} · ${count(testsOf(usesOfTable(table)).length, "test")}` : name;
  const lines = [["name", shorten(table, BOX.letters)], ["faint", note], ...shown.map(column => [
    `${column.access.style}.${column.isKey ? "key" : ""}`,
    `${{written: "●", read: "○"}[column.access.name] ?? "·"} ${shorten(column.name, BOX.letters)}`])];
  if (shown.length && shown.length < columns.length) lines.push(["faint", `${columns.length - shown.length} more`]);
  const height = lines.length * BOX.line + 12;
  return {height, node: tag(`svg:a.${style}`, {href: address("schema", table), "aria-label": `${table}: ${note}`},
    el("title", table), tag("rect", {width: BOX.width, height, rx: 6}),
    lines.map(([classes, text], at) => tag(`text.${classes}`, {x: 8, y: (at + 1) * BOX.line + 2}, text)))};
}

/** @param {Slot} slot */
const leftOf = slot => 4 + slot.column * (BOX.width + BOX.gap);

/** @param {Slot[]} route */
const pathOf = route => `M${leftOf(route[0]) + BOX.width} ${middleOf(route[0])}` + route.slice(1).map((slot, at) => {
  const x = leftOf(slot), y = middleOf(slot), bend = x - BOX.gap / 2;
  return `C${bend} ${middleOf(route[at])} ${bend} ${y} ${x} ${y}${slot.height ? "" : `h${BOX.width}`}`;
}).join("");

/**
 * It lights up with either of its tables.
 * @type {(path: string, head: string, ends: (Element | undefined)[]) => Node}
 */
function arrow(path, head, ends) {
  const line = tag("path", {d: path, [`marker-${head}`]: "url(#arrow)"});
  for (const event of ["pointerenter", "pointerleave", "focusin", "focusout"])
    for (const node of ends) node?.addEventListener(event, () => line.classList.toggle("lit", /enter|in$/.test(event)));
  return line;
}

/** @param {string[]} wanted the first of them are drawn */
function diagram(wanted) {
  const names = wanted.slice(0, MOST_DRAWN);
  const drawn = new Map(names.map(table => [table, tableBox(table, names.length > 20 ? 0 : BOX.columns)]));
  const nodeOf = (/** @type {string} */ table) => drawn.get(table)?.node;
  const {slots, boxes, links} = layOut(new Map([...drawn].map(([table, box]) => [table, box.height])), parentsOf);
  const arrows = links.map(({child, parent, route}) =>
    arrow(pathOf(route), route[0] === boxes.get(parent) ? "start" : "end", [nodeOf(child), nodeOf(parent)]));
  for (const [table, slot] of boxes) {
    nodeOf(table)?.setAttribute("transform", `translate(${leftOf(slot)} ${slot.y})`);
    if (parentsOf(table).includes(table))
      arrows.push(arrow(`M${leftOf(slot) + BOX.width} ${slot.y + 3}c22 -6 22 9 0 9`, "end", [nodeOf(table)]));
  }
  const readingOrder = [...boxes].sort(([, a], [, b]) => a.column - b.column || a.y - b.y);
  const width = Math.max(...slots.map(leftOf)) + BOX.width + 26;
  const height = Math.max(...slots.map(slot => slot.y + slot.height)) + 4;
  const picture = tag("svg.diagram", {viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Tables"},
    tag("marker", {id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 8, markerHeight: 8,
      markerUnits: "userSpaceOnUse", orient: "auto-start-reverse"}, tag("path", {d: "M0 0L8 4L0 8z"})),
    arrows, readingOrder.map(([table]) => nodeOf(table)));
  Object.assign(picture.style, {maxWidth: `${width}px`, minWidth: `${width * 0.75}px`});
  return [
    el("div.scroll", picture),
    el("p", badge("good", "● written"), badge("read", "○ read"), badge("faint", "· untouched"),
      el("span.faint", "Arrows are foreign keys.",
        names.length < wanted.length && ` ${MOST_DRAWN} of ${number(wanted.length)} tables are drawn.`)),
  ];
}

/** The most used tables come first, each with its parents. */
function wholeDiagram() {
  const ranked = tables.map(table => ({table, uses: isTouched(table) ? usesOfTable(table).length : 0}))
    .sort((a, b) => b.uses - a.uses);
  const untraced = run.statements.filter(statement => statement.scored && !usesOfStatement(statement.id).length);
  return [
    ...diagram(distinct(ranked.flatMap(({table}) => [table, ...parentsOf(table)]))),
    untraced.length > 0 && el("p.faint", `${count(untraced.length, "statement")} could not be traced to a table.`),
  ];
}

/** @param {string} table */
const describeTable = table => [
  part("Columns", plainList(columnsOf(table).map(column => [
    badge(column.access.style, column.access.name), el("code", column.name), !!column.isKey && " (primary key)",
    ...referencesOfTable(table).filter(reference => reference.column === column.name)
      .flatMap(({parent}) => [" → ", link("schema", parent, parent)])]))),
  missedPart(missedInSubject(`schema ${table}`)),
  statementLinks("Statements", statementsOf(usesOfTable(table))),
  testLinks("Tests", testsOf(usesOfTable(table))),
];

/** @param {string} table the one to show with its neighbours, or empty */
function schemaView(table) {
  if (table) {
    if (!tables.includes(table) && !usesOfTable(table).length) return [];
    const near = distinct([table, ...parentsOf(table), ...referencesToTable(table).map(from => from.table)]);
    return [section(table, diagram(near), describeTable(table))];
  }
  return [section("Schema", wholeDiagram()), section("Tables", searchable(tables, {
    noun: "table", text: name => name, group: name => access(usesOfTable(name)).name,
    show: name => {
      const {style, name: standing} = access(usesOfTable(name));
      return el("p", badge(style, standing), link("schema", name, name));
    },
  }))];
}
