// Coverage over time, in the recorded order and in that of `dbassay prioritize`.

const PLOT = {left: 60, top: 12, width: 480, height: 170};

function curveChart() {
  const [recorded, ordered] = run.curves;
  const last = (/** @type {Curve} */ curve) => curve.steps[curve.steps.length - 1];
  const all = last(recorded).covered;
  const x = (/** @type {number} */ share) => +(PLOT.left + PLOT.width * share).toFixed(1);
  const y = (/** @type {number} */ share) => +(PLOT.top + PLOT.height * (1 - share)).toFixed(1);
  /** @type {(curve: Curve, style: string) => Node} */
  const line = (curve, style) => tag(`path.${style}`, {d: `M${x(0)} ${y(0)}${
    curve.steps.map(step => `H${x(step.seconds / (curve.seconds || 1))}V${y(step.covered / all)}`).join("")}H${x(1)}`});
  /** @type {(curve: Curve, style: string, name: string) => Node} */
  const legend = (curve, style, name) => el("p", badge(style, name),
    `all after ${duration(last(curve).seconds)} and ${count(last(curve).tests, "test")}; CE ${curve.ce.toFixed(3)}`);
  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap(at => [
    tag("line", {x1: x(0), x2: x(1), y1: y(at), y2: y(at)}),
    tag("text.faint", {x: x(0) - 6, y: y(at) + 4, "text-anchor": "end"}, `${at * 100}%`),
    tag("text.faint", {x: x(at), y: y(0) + 22, "text-anchor": "middle"}, duration(at * recorded.seconds)),
  ]);
  return [
    tag("svg.curve", {viewBox: `0 0 ${x(1) + 40} ${y(0) + 28}`, role: "img",
      "aria-label": `The share of the ${count(all, "covered requirement")} that is reached over time`},
    grid, line(recorded, "recorded"), line(ordered, "ordered")),
    legend(recorded, "warn", "╌ as run"),
    legend(ordered, "read", "━ ordered"),
  ];
}

function orderView() {
  const steps = run.curves[1].steps;
  const all = steps[steps.length - 1].covered;
  return [
    section("Coverage over time", curveChart(),
      el("p.faint", `100% is the ${count(all, "requirement")} that some test covers. CE is the area under the curve. `,
        el("code", "dbassay prioritize"), " writes such an order.")),
    section("The tests that come first", paged(steps, step => el("p",
      badge("read", percent(step.covered, all)), link("tests", step.test, step.test),
      el("span.faint", ` at ${duration(step.seconds)}`)))),
  ];
}
