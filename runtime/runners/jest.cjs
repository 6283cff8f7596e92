// Marks the tests of Jest. Node loads this at its start, and it waits for Jest's environment to be loaded.
"use strict";
const path = require("path");
const marks = require("./marks.cjs");

const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);

function follow(environment, { name, test }, state) {
  if (name === "test_skip" || name === "test_todo") marks.end("skipped");
  if (name !== "run_start" && name !== "test_start" && name !== "test_done") return;
  const file = path.relative("", environment.global[Symbol.for("$$jest-matchers-object")]?.state.testPath ?? "");
  const nameOf = (test) => marks.nameOf(file, titlesOf(test));
  const order = (block) => (block.children ? marks.order(block.children, order) : marks.rankOf(nameOf(block)));
  if (name === "run_start") {
    marks.mark("end");
    order(state.rootDescribeBlock);
  } else if (name === "test_done") {
    marks.end(test.errors.length ? "failed" : "passed", test.errors.flat().find(Boolean));
  } else if (marks.isChosen(nameOf(test))) {
    marks.begin(nameOf(test), file);
  } else {
    test.mode = "skip";
  }
}

marks.whenLoaded(/jest-environment-(node|jsdom)(\/build\/index\.js)?$/, (environment) => {
  const handle = environment.handleTestEvent;
  environment.handleTestEvent = function (event, state) {
    follow(this, event, state);
    return handle?.call(this, event, state);
  };
});
