// Marks the tests of Mocha. Node loads this at its start, and it waits for Mocha's runner to be loaded.
"use strict";
const path = require("path");
const marks = require("./marks.cjs");

const fileOf = (test) => path.relative("", test.file ?? "");
const nameOf = (test) => marks.nameOf(fileOf(test), test.titlePath());

// Returns the rank of the suite's first test.
function choose(suite) {
  suite.tests = suite.tests.filter((test) => marks.isChosen(nameOf(test)));
  return Math.min(marks.order(suite.tests, (test) => marks.rankOf(nameOf(test))), marks.order(suite.suites, choose));
}

// A test lasts until something else begins, so that its afterEach hooks are part of it.
function follow(runner) {
  let running, error;
  function end() {
    if (running) marks.end(error ? "failed" : running.isPending() ? "skipped" : "passed", error);
    running = error = undefined;
  }
  function begin(test) {
    if (test === running) return;
    end();
    running = test;
    marks.begin(nameOf(test), fileOf(test));
  }
  runner.on("test", begin).on("pending", begin).on("suite", end).on("suite end", end);
  runner.on("hook", (hook) => hook.title.startsWith('"after all"') && end());
  runner.on("retry", () => (running = undefined)); // only the last try has an outcome
  runner.on("fail", (_, thrown) => running && (error ??= thrown));
}

marks.whenLoaded(/mocha\/lib\/mocha\.js \.\/runner$/, (runner) => {
  const run = runner.run;
  runner.run = function () {
    marks.mark("end");
    choose(this.suite);
    follow(this);
    return run.apply(this, arguments);
  };
});
