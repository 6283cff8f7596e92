// What the hooks for Node's runners share.
"use strict";
const fs = require("fs");
const Module = require("module");

const { DBASSAY_MARKS: marks, DBASSAY_TESTS: only, DBASSAY_ORDER: all, DBASSAY_SKIP: skip } = process.env;
const now = process.hrtime.bigint; // tests fake the clock
let ranks, skipped;
let start = now();

function mark(verb, text = "") {
  fs.appendFileSync(marks, text.split("\n").map((line) => `${verb} ${process.pid} ${line}\n`).join(""));
}

const nameOf = (file, titles) => [file, ...titles].join(" > ").replace(/[\r\n\t]/g, " ").trimEnd();

function begin(name, file) {
  mark("begin", name);
  mark("at", `0 ${file}`);
  start = now();
}

function end(outcome, error) {
  if (error) mark("say", String(error.message ?? error).replace(/\x1b\[[0-9;]*m/g, ""));
  mark("end", `${outcome} ${Number(now() - start) / 1e9}`);
}

const rankOf = (name) => (ranks ? ranks.get(name) ?? (all ? -1 : ranks.size) : 0);
const isChosen = (name) => (all ? !skipped?.has(name) : !ranks || ranks.has(name));

// Sorts in place by `rank`, and returns the least.
function order(items, rank) {
  const firsts = new Map(items.map((item) => [item, rank(item)]));
  items.sort((a, b) => firsts.get(a) - firsts.get(b));
  return firsts.get(items[0]) ?? Number.MAX_SAFE_INTEGER;
}

// Calls `hook` once for each class that a module of such a name exports.
function whenLoaded(pattern, hook) {
  if (!marks || process.env.DBASSAY_TEST) return;
  const lines = (file) => fs.readFileSync(file, "utf8").split("\n");
  const hooked = new WeakSet();
  const load = Module._load;
  Module._load = function (request, parent) {
    const exports = load.apply(this, arguments);
    const prototype = pattern.test(`${parent?.filename} ${request}`) && (exports.default ?? exports).prototype;
    if (!prototype || hooked.has(prototype)) return exports;
    hooked.add(prototype);
    if (all || only) ranks = new Map(lines(all || only).map((name, rank) => [name, rank]));
    if (skip) skipped = new Set(lines(skip));
    hook(prototype);
    return exports;
  };
}

module.exports = { mark, nameOf, begin, end, rankOf, isChosen, order, whenLoaded };
