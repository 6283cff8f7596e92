// SQL statements and C sources, with their coverage and the mutants that were missed.

/** @param {Statement} statement */
const rulesOf = statement => rulesOfStatement(statement.id).flatMap(rule => requirementsWithId(rule.requirement));
/** @param {Statement} statement */
const missedIn = statement =>
  distinct([statement.normal, statement.text]).flatMap(text => missedInSubject(`sql ${text}`));
/** @param {Requirement[]} requirements */
const gapsOf = requirements => requirements.filter(requirement => !isCovered(requirement));
/** @param {Requirement[]} requirements */
const shareCovered = requirements => share(requirements.filter(isCovered).length, requirements.length);
/** @param {Mutant[]} mutants */
const missedBadge = mutants => mutants.length > 0 && badge("bad", `${number(mutants.length)} missed`);

/**
 * Marks what each mutant changes, if its column says where or it stands only once.
 * @type {(text: string, mutants: Mutant[]) => Child[]}
 */
function marked(text, mutants) {
  const isMarked = new Uint8Array(text.length);
  for (const {before, column} of mutants) {
    const isPlaced = column > 0 && text.startsWith(before, column - 1);
    const at = isPlaced ? column - 1 : text.indexOf(before);
    if (isPlaced || (at >= 0 && at === text.lastIndexOf(before))) isMarked.fill(1, at, at + before.length);
  }
  const pieces = [];
  for (let from = 0, to = 0; from < text.length; from = to) {
    while (to < text.length && isMarked[to] === isMarked[from]) to++;
    pieces.push(isMarked[from] ? el("mark", text.slice(from, to)) : text.slice(from, to));
  }
  return pieces;
}

/** @param {Statement} statement */
function standing(statement) {
  if (!statement.scored) return statement.unparsed ? "not parsed" : "ignored";
  const rules = rulesOf(statement);
  return gapsOf(rules).length ? "has gaps" : rules.length ? "covered" : "no rules";
}

/** @type {(statement: Statement, isOpen: boolean) => Node} */
function showStatement(statement, isOpen) {
  const rules = rulesOf(statement);
  const missed = missedIn(statement);
  return fold([
    el("span.aside", place(statement)),
    rules.length ? shareCovered(rules) : badge("faint", standing(statement)),
    missedBadge(missed),
    el("code", shorten(statement.normal, 200)),
  ], () => [
    el("pre", marked(missed[0]?.subject ?? statement.normal, missed)),
    statement.unparsed && el("p", statement.unparsed),
    part("Rules: a test should have", plainList([...gapsOf(rules), ...rules.filter(isCovered)].map(rule => [
      isCovered(rule) ? badge("good", count(run.hits[rule.id], "test")) : badge("bad", "uncovered"),
      rule.description?.replace(/^no test has /, "")]))),
    statement.unmeasured > 0 && el("p.faint", `${count(statement.unmeasured, "more rule")} could not be measured.`),
    missedPart(missed),
    tableLinks(usesOfStatement(statement.id)),
    testLinks("Run by", statement.tests.flatMap(testsWithId)),
  ], isOpen);
}

/** @param {string} id of the one to show, or empty */
function sqlView(id) {
  if (id) return statementsWithId(+id).map(statement => section("Statement", showStatement(statement, true)));
  const worstFirst = run.statements
    .map(statement => ({statement, gaps: gapsOf(rulesOf(statement)).length + missedIn(statement).length}))
    .sort((a, b) => b.gaps - a.gaps).map(({statement}) => statement);
  return [section("Statements: most gaps first", searchable(worstFirst, {
    noun: "statement", text: statement => `${statement.normal} ${place(statement)}`, group: standing,
    show: showStatement,
  }))];
}

const cRequirements = C_KINDS.flatMap(requirementsOfKind);
const requirementsOfFile = index(cRequirements, requirement => requirement.file);
const missedInFile = index(run.mutants.filter(mutant => mutant.kind === "c" && wasMissed(mutant)), at => at.file);
const nodesWithId = index(run.nodes, node => node.requirement);

/** @type {(gaps: Requirement[], missed: Mutant[]) => Node} */
function lineNotes(gaps, missed) {
  const kinds = index(gaps, gap => gap.kind);
  const tally = C_KINDS.filter(kind => kinds(kind).length).map(kind => count(kinds(kind).length, kind));
  return fold([missedBadge(missed), gaps.length > 0 && `uncovered: ${tally.join(", ")}`], () => [
    paged(gaps, gap => el("p", badge("warn", gap.kind), gap.description), 20),
    missedPart(missed),
  ], false);
}

/** @type {(file: string, target: number) => Child[]} */
function showSource(file, target) {
  /** @type {number[]} By line, the most tests that ran any of its nodes. */
  const hits = [];
  for (const node of requirementsOfFile(file).flatMap(({id}) => nodesWithId(id)))
    for (const line of node.lines.split(" ").map(Number))
      hits[line] = Math.max(hits[line] ?? 0, run.hits[node.requirement]);
  const gapsAt = index(gapsOf(requirementsOfFile(file)), gap => gap.line);
  const missedAt = index(missedInFile(file), mutant => mutant.line);
  const source = run.sources.find(each => each.file === file);
  const lines = source?.text.trimEnd().split(/\r\n?|\n/) ?? Array.from(hits.slice(1), () => "");
  const rows = lines.map((text, at) => {
    const line = at + 1, gaps = gapsAt(line), missed = missedAt(line);
    const isPartial = missed.length > 0 || gaps.some(gap => gap.kind === "node" || gap.kind === "edge");
    const style = hits[line] === 0 ? "bad" : isPartial ? "warn" : hits[line] ? "good" : "";
    return el(`tr.${style}.${line === target ? "target" : ""}`,
      el("td", String(line)),
      el("td", line in hits && `${number(hits[line])}×`),
      el("td", el("code", marked(text, missed)), gaps.length + missed.length > 0 && lineNotes(gaps, missed)));
  });
  return [
    el("p", badge("good", "run"), badge("warn", "a branch or a mutant is left"), badge("bad", "never run"),
      el("span.faint", "3× means three tests.")),
    !source && el("p", "The run does not hold this file's text."),
    el("div.scroll", el("table.source", rows)),
  ];
}

/** @param {string} at "FILE:LINE", or empty */
function cView(at) {
  const [, wanted, line] = /^(.*):(\d+)$/s.exec(at) ?? [];
  const files = distinct(cRequirements.map(requirement => requirement.file ?? "")).sort();
  if (at && !files.includes(wanted)) return [];
  /** @type {(file: string, isOpen: boolean) => Node} */
  const show = (file, isOpen) => {
    const kinds = index(requirementsOfFile(file), requirement => requirement.kind);
    const shares = C_KINDS.filter(kind => kinds(kind).length).flatMap(kind => [`${kind} `, shareCovered(kinds(kind))]);
    return fold([el("span.aside", shares, missedBadge(missedInFile(file))), el("code", file)],
      () => showSource(file, +line), isOpen);
  };
  return [section("C sources", wanted ? show(wanted, true) : searchable(files, {
    noun: "file", text: file => file, group: file => gapsOf(requirementsOfFile(file)).length ? "has gaps" : "covered",
    show,
  }))];
}
