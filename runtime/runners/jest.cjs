// Marks the tests of Jest. Node loads this at its start, and it waits for Jest's environment to be loaded.
"use strict";
const fs = require("fs");
const Module = require("module");
const path = require("path");

const { DBASSAY_MARKS: marks, DBASSAY_TESTS: only, DBASSAY_ORDER: all, DBASSAY_TEST: outer } = process.env;
const chosen = all || only;
const skip = process.env.DBASSAY_SKIP;
const hooked = new WeakSet();
let ranks, skipped, start;

function mark(verb, text = "") {
  fs.appendFileSync(marks, text.split("\n").map((line) => `${verb} ${process.pid} ${line}\n`).join(""));
}

function nameOf(test, file) {
  const parts = [];
  for (let part = test; part.parent; part = part.parent) parts.unshift(part.name);
  return [file, ...parts].join(" > ").replace(/[\r\n\t]/g, " ").trimEnd();
}

// Sorts a block by the first chosen test of each child, and returns the rank of its own first.
function order(block, file) {
  if (!block.children) return ranks.get(nameOf(block, file)) ?? (all ? -1 : ranks.size);
  const firsts = new Map(block.children.map((child) => [child, order(child, file)]));
  block.children.sort((a, b) => firsts.get(a) - firsts.get(b));
  return firsts.get(block.children[0]) ?? ranks.size;
}

function follow(environment, { name, test }, state) {
  if (name !== "run_start" && name !== "test_start" && name !== "test_done") return;
  const file = path.relative("", environment.global[Symbol.for("$$jest-matchers-object")]?.state.testPath ?? "");
  if (name === "run_start") {
    mark("end");
    if (ranks) order(state.rootDescribeBlock, file);
  } else if (name === "test_done") {
    for (const error of test.errors.flat().filter(Boolean).slice(0, 1))
      mark("say", String(error.message ?? error).replace(/\x1b\[[0-9;]*m/g, ""));
    mark("end", `${test.errors.length ? "failed" : "passed"} ${Number(process.hrtime.bigint() - start) / 1e9}`);
  } else if (all ? skipped?.has(nameOf(test, file)) : ranks && !ranks.has(nameOf(test, file))) {
    test.mode = "skip";
  } else {
    mark("begin", nameOf(test, file));
    mark("at", `0 ${file}`);
    start = process.hrtime.bigint();
  }
}

function hook(prototype) {
  if (!prototype || hooked.has(prototype)) return;
  hooked.add(prototype);
  ranks = chosen && new Map(fs.readFileSync(chosen, "utf8").split("\n").map((name, rank) => [name, rank]));
  skipped = skip ? new Set(fs.readFileSync(skip, "utf8").split("\n")) : undefined;
  const handle = prototype.handleTestEvent;
  prototype.handleTestEvent = function (event, state) {
    if (event.name === "test_skip" || event.name === "test_todo") mark("end", "skipped 0");
    follow(this, event, state);
    return handle?.call(this, event, state);
  };
}

if (marks && !outer) {
  const load = Module._load;
  Module._load = function (request) {
    const exports = load.apply(this, arguments);
    if (/jest-environment-(node|jsdom)(\/build\/index\.js)?$/.test(request)) hook((exports.default ?? exports).prototype);
    return exports;
  };
}
