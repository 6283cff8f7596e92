// The run, as src/report/html.c writes it, and indexes of it. The page joins these files into one script.

/**
 * @typedef {{file: string?, line: number}} Place
 * @typedef {Place & {id: number, name: string, outcome: string, cost: number, message: string?, diff: string?,
 *     isFixture: number}} Test
 * @typedef {Place & {id: number, kind: string, description: string?}} Requirement
 * @typedef {{id: number, kind: string, message: string, detail: string?, file: string?, test: number?}} Finding
 * @typedef {Place & {id: number, normal: string, text: string, scored: number, unparsed: string?,
 *     unmeasured: number, tests: number[]}} Statement
 * @typedef {{statement: number, table: string, column: string, writes: number}} Use
 * @typedef {Place & {id: string, kind: string, column: number, subject: string, before: string, after: string,
 *     verdict: string, note: string?, rows: string?, tests: number[], killers: number[]}} Mutant
 * @typedef {{test: string, seconds: number, tests: number, covered: number}} Step
 * @typedef {{ce: number, seconds: number, steps: Step[]}} Curve
 *
 * @typedef {object} Run
 * @property {string} project
 * @property {string?} engine
 * @property {number} seconds
 * @property {string[]} arguments
 * @property {Test[]} tests
 * @property {Requirement[]} requirements
 * @property {number[]} hits how many tests cover each requirement, by id
 * @property {Finding[]} findings
 * @property {Statement[]} statements
 * @property {{requirement: number, statement: number}[]} rules
 * @property {Use[]} uses
 * @property {{table: string, name: string, isKey: number}[]} columns
 * @property {{table: string, column: string, parent: string}[]} references
 * @property {{requirement: number, lines: string}[]} nodes
 * @property {{file: string, text: string}[]} sources
 * @property {Mutant[]} mutants
 * @property {string[]} notes of the mutation analysis
 * @property {Curve[]} curves as recorded and as ordered; or none
 */

/** @type {Run} */
const run = JSON.parse(document.getElementById("run")?.textContent ?? "");

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 * @returns {(key: K) => T[]} those with a key
 */
function index(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return key => groups.get(key) ?? [];
}

/** @type {<T>(items: T[]) => T[]} */
const distinct = items => [...new Set(items)];

/** @param {Test} test */
const hasFailed = test => test.outcome !== "passed" && test.outcome !== "skipped";
/** @param {Requirement} requirement */
const isCovered = requirement => run.hits[requirement.id] > 0;
/** @param {Mutant} mutant */
const wasNoticed = mutant => mutant.verdict === "killed" || mutant.verdict === "timed out";
/** @param {Mutant} mutant */
const wasMissed = mutant => mutant.verdict === "survived" || mutant.verdict === "not covered";

const C_KINDS = ["node", "edge", "path", "def-use"];

const tests = run.tests.filter(test => !test.isFixture || hasFailed(test));
const testsWithId = index(run.tests, test => test.id);
const testsNamed = index(run.tests, test => test.name);
const requirementsWithId = index(run.requirements, requirement => requirement.id);
const requirementsOfKind = index(run.requirements, requirement => requirement.kind);
const statementsWithId = index(run.statements, statement => statement.id);
const rulesOfStatement = index(run.rules, rule => rule.statement);
const usesOfStatement = index(run.uses, use => use.statement);
const usesOfTable = index(run.uses, use => use.table);
const missedInSubject = index(run.mutants.filter(wasMissed), mutant => `${mutant.kind} ${mutant.subject}`);
