"use strict";

// Draws each element that has `data-chart`, with Observable Plot, at the width that it has.
(() => {
  const colour = (tone) => `var(--${tone})`;
  const INK = "var(--ink)";
  const gridStyle = { stroke: "var(--rule)", strokeOpacity: 1 };
  const tick = (value) => d3.format(Math.abs(value) < 1e5 ? ",~g" : "~s")(value);

  function span({ value, low, high, second, target, higher, tone, limits, axis, zero, band }, width) {
    const stroke = colour(tone);
    const ticks = d3.ticks(...limits, width < 360 ? 4 : 5);
    const passing = [target, limits[higher ? 1 : 0]];
    const line = ([x1, x2], options) => Plot.ruleY([0], { x1, x2, stroke, strokeLinecap: "round", ...options });
    return {
      height: axis ? 74 : 46, marginTop: 0, marginBottom: axis ? 28 : 0, marginLeft: 10, marginRight: 10,
      x: { domain: limits, axis: null },
      y: { domain: [-1, 1], axis: null },
      marks: [
        band && Plot.rect([0], { x1: -band, x2: band, fill: colour("plain"), fillOpacity: 0.2 }),
        target !== null && Plot.rect([0], { x1: passing[0], x2: passing[1], y1: -0.6, y2: 0.6, fill: colour("good"), fillOpacity: 0.11 }),
        Plot.gridX(ticks, gridStyle),
        axis && Plot.axisX(ticks, { tickSize: 0, tickPadding: 5, tickFormat: tick }),
        zero && Plot.ruleX([0], { stroke: INK, strokeOpacity: band ? 0.45 : 1 }),
        target !== null && Plot.ruleX([target], { y1: -0.6, y2: 0.6, stroke: INK, strokeWidth: 2 }),
        value !== null && [
          second && line(second, { dy: 10, strokeWidth: 1.5, strokeDasharray: "1 4" }),
          line([low, high], { strokeWidth: 3 }),
          Plot.dot([[value, 0]], { r: 6, fill: stroke, stroke: "var(--card)", strokeWidth: 1.5 }),
        ],
      ],
    };
  }

  function growth({ points, target, higher, tone, of }, width) {
    const stroke = colour(tone);
    const last = points.at(-1);
    const [x, y, y1, y2] = [0, 1, 2, 3].map((column) => (point) => point[column]);
    const ticks = d3.ticks(0, last[0], width < 360 ? 4 : 6).filter(Number.isInteger);
    const title = (p) => `${p[0].toLocaleString("en")} ${of}\n${p[1].toFixed(3)} [${p[2].toFixed(3)}, ${p[3].toFixed(3)}]`;
    return {
      height: 210, marginTop: 14, marginBottom: 38, marginLeft: 32, marginRight: 54,
      x: { domain: [0, last[0]], ticks, tickSize: 0, tickFormat: tick, label: of, labelAnchor: "center", labelArrow: false },
      y: { domain: [0, 1], ticks: 5, tickSize: 0, tickFormat: tick, label: null },
      marks: [
        Plot.gridY({ ticks: 5, ...gridStyle }),
        Plot.areaY(points, { x, y1, y2, fill: stroke, fillOpacity: 0.17 }),
        Plot.ruleY([target], { stroke: INK, strokeDasharray: "5 3" }),
        Plot.text([target], { y: Plot.identity, text: () => `${higher ? "≥" : "≤"} ${tick(target)}`, frameAnchor: "right", textAnchor: "start", dx: 9, fill: INK }),
        Plot.line(points, { x, y, stroke, strokeWidth: 2 }),
        Plot.ruleX([last], { x, y1, y2, stroke, strokeWidth: 3, strokeLinecap: "round" }),
        Plot.dot([last], { x, y, r: 5, fill: stroke, stroke: "var(--card)" }),
        Plot.tip(points, Plot.pointerX({ x, y, title, fill: "var(--card)" })),
      ],
    };
  }

  function ranges({ scores, rows }, width) {
    const half = (scores[1] - scores[0]) / 2;
    const dots = rows.flatMap(({ counts, first, last }, y) =>
      counts.map((count, at) => ({ x: scores[at], y, count, inside: first <= at && at <= last })),
    ).filter((dot) => dot.count);
    const marginLeft = 24 + 6.5 * Math.max(...rows.map((row) => row.label.length));
    const radius = Math.min(14, (width - marginLeft) / scores.length / 2 - 1);
    const [inside, outside] = [true, false].map((side) => dots.filter((dot) => dot.inside === side));
    const text = (dot) => d3.format(dot.count < 1000 ? "d" : ".2~s")(dot.count);
    const at = { x: "x", y: "y" };
    return {
      height: 34 * rows.length + 58, marginTop: 20, marginBottom: 38, marginLeft, marginRight: 0,
      x: { domain: [scores[0] - half, scores.at(-1) + half], ticks: scores, tickSize: 0, tickFormat: tick, label: "score given", labelAnchor: "center", labelArrow: false },
      y: { type: "band", domain: d3.range(rows.length), padding: 0.1, tickSize: 0, tickFormat: (y) => rows[y].label, label: "expected", labelAnchor: "top" },
      marks: [
        Plot.gridX(scores, gridStyle),
        Plot.barX(rows, { x1: (row) => scores[row.first] - half, x2: (row) => scores[row.last] + half, y: (_, y) => y, fill: colour("good"), fillOpacity: 0.15, r: 7 }),
        Plot.dot(inside, { ...at, r: radius, fill: colour("good") }),
        Plot.dot(outside, { ...at, r: radius - 1, fill: "var(--card)", stroke: colour("bad"), strokeWidth: 2 }),
        Plot.text(inside, { ...at, text, fill: "var(--card)", fontWeight: 600 }),
        Plot.text(outside, { ...at, text, fill: INK, fontWeight: 600 }),
      ],
    };
  }

  const forms = { span, growth, ranges };
  const widths = new Map();

  function draw(holder, width) {
    if (!width || widths.get(holder) === width) return;
    widths.set(holder, width);
    const { marks, ...options } = forms[holder.dataset.chart](JSON.parse(holder.dataset.spec), width);
    const svg = Plot.plot({ ...options, width, marks: marks.filter(Boolean) });
    // The page's policy allows no style but its own, which sets the font too.
    svg.querySelector("style").remove();
    holder.replaceChildren(svg);
  }

  const holders = [...document.querySelectorAll("[data-chart]")];
  const drawAll = () => holders.map((holder) => holder.clientWidth).forEach((width, at) => draw(holders[at], width));
  drawAll();
  for (const change of ["resize", "beforeprint"]) addEventListener(change, drawAll);
})();
