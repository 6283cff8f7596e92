// Tests, mutants and XML findings.

/** @type {(test: Test, isOpen: boolean) => Node} */
function showTest(test, isOpen) {
  const style = hasFailed(test) ? "bad" : test.outcome === "passed" ? "good" : "faint";
  return fold([el("span.aside", duration(test.cost)), badge(style, test.outcome), test.name], () => {
    const statements = run.statements.filter(statement => statement.tests.includes(test.id));
    return [
      test.file && el("p.faint", place(test)),
      diff(test.message),
      part("All that it changed", test.diff ? [diff(test.diff)] : []),
      tableLinks(statements.flatMap(statement => usesOfStatement(statement.id))),
      statementLinks("Statements", statements),
      !test.message && !statements.length && el("p.faint", "No SQL was recorded."),
    ];
  }, isOpen);
}

/** @param {string} name of the one to show, or empty */
function testsView(name) {
  if (name) return testsNamed(name).map(test => section("Test", showTest(test, true)));
  const sorted = [...tests].sort((a, b) => +hasFailed(b) - +hasFailed(a) || b.cost - a.cost);
  return [section("Tests: failures, then the slowest", searchable(sorted, {
    noun: "test", text: test => `${test.name} ${place(test)} ${test.message ?? ""}`, group: test => test.outcome,
    show: showTest,
  }))];
}

/** @param {Mutant} mutant */
function describeMutant(mutant) {
  /** @type {(sign: string, text: string) => string} */
  const signed = (sign, text) => text.replace(/^/gm, `${sign} `);
  return [
    diff(`${signed("-", mutant.before)}\n${signed("+", mutant.after || "(nothing)")}`),
    mutant.note && el("p", mutant.note),
    part("These rows tell it from the original", mutant.rows ? [el("pre", mutant.rows)] : []),
    testLinks("Noticed by", mutant.killers.flatMap(testsWithId)),
    testLinks("Run by", mutant.tests.flatMap(testsWithId)),
    el("p.faint", mutant.id),
  ];
}

/** @type {(mutant: Mutant, isOpen: boolean, isInPlace?: boolean) => Node} */
function showMutant(mutant, isOpen, isInPlace = false) {
  const style = wasNoticed(mutant) ? "good" : wasMissed(mutant) ? "bad" : "faint";
  return fold([
    !isInPlace && el("span.aside", place(mutant) || mutant.kind),
    badge(style, mutant.verdict),
    el("code", `${shorten(mutant.before, 70)} → ${shorten(mutant.after, 70) || "nothing"}`),
  ], () => [
    !isInPlace && el("pre", marked(mutant.subject, [mutant])),
    !isInPlace && mutant.kind === "c" && link("c", place(mutant), "Show it in the source"),
    describeMutant(mutant),
  ], isOpen);
}

/** @param {Mutant[]} mutants */
const missedPart = mutants => mutants.length > 0 &&
  part("Missed mutants", [paged(mutants, mutant => showMutant(mutant, false, true))]);

function mutantsView() {
  const rank = (/** @type {Mutant} */ mutant) => +wasMissed(mutant) + +(mutant.verdict === "survived");
  return [section("Mutants", run.notes.map(note => el("p", note)),
    searchable([...run.mutants].sort((a, b) => rank(b) - rank(a)), {
      noun: "mutant", group: mutant => mutant.verdict, show: showMutant,
      text: mutant => `${mutant.id} ${place(mutant)} ${mutant.subject} ${mutant.before} ${mutant.after}`,
    }))];
}

/** @type {(finding: Finding, isOpen: boolean) => Node} */
const showFinding = (finding, isOpen) => fold([badge("bad", finding.kind), finding.message], () => [
  finding.file && el("p.faint", finding.file),
  diff(finding.detail),
  testLinks("Test", testsWithId(finding.test ?? 0)),
], isOpen);

function xmlView() {
  const verdict = (/** @type {Requirement} */ mutant) => isCovered(mutant) ? "killed" : "survived";
  const mutants = [...requirementsOfKind("xml")].sort((a, b) => +isCovered(a) - +isCovered(b));
  return [
    run.findings.length > 0 && section("Findings", searchable(run.findings, {
      noun: "finding", text: finding => `${finding.message} ${finding.file ?? ""}`, group: finding => finding.kind,
      show: showFinding,
    })),
    section("Mutant messages", el("p.faint", "A survivor is a constraint that the service does not enforce."),
      searchable(mutants, {
        noun: "mutant", text: mutant => `${mutant.description} ${place(mutant)}`, group: verdict,
        show: mutant => el("p", badge(isCovered(mutant) ? "good" : "bad", verdict(mutant)), mutant.description,
          el("span.faint", ` ${place(mutant)}`)),
      })),
  ];
}
