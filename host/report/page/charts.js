// Charts. Points are [x, y], with whole numbers for x.

const PLOT = { width: 520, height: 230, left: 54, right: 14, top: 10, bottom: 40 };

// Multiples of 1, 2 or 5 times a power of ten, from at most `low` to at least `high`.
function ticksOver(low, high, leastStep = 0) {
  const rough = Math.max((high - low || Math.abs(high) || 1) / 5, leastStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.floor(low / step);
  const count = Math.max(1, Math.ceil(high / step) - first);
  return Array.from({ length: count + 1 }, (_, index) => (first + index) * step);
}

// `marks` is given the functions that place x and y.
function plot([left, right], yTicks, xName, yName, marks) {
  const floor = PLOT.height - PLOT.bottom;
  const x = (value) => PLOT.left + ((value - left) / (right - left)) * (PLOT.width - PLOT.left - PLOT.right);
  const y = (value) => floor - ((value - yTicks[0]) / (yTicks.at(-1) - yTicks[0])) * (floor - PLOT.top);
  const text = (attributes, words) => svg("text", { "text-anchor": "middle", ...attributes }, words);
  return svg(
    "svg",
    { class: "plot", viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, role: "img", "aria-label": `${yName} by ${xName}` },
    yTicks.map((tick) => [
      svg("line", { x1: x(left), x2: x(right), y1: y(tick), y2: y(tick) }),
      text({ x: PLOT.left - 7, y: y(tick) + 4, "text-anchor": "end" }, compact(tick)),
    ]),
    ticksOver(left, right, 1)
      .filter((tick) => left <= tick && tick <= right)
      .map((tick) => text({ x: x(tick), y: floor + 16 }, compact(tick))),
    text({ x: x((left + right) / 2), y: PLOT.height - 4 }, xName),
    text({ transform: `translate(10 ${(PLOT.top + floor) / 2}) rotate(-90)` }, yName),
    marks(x, y),
  );
}

function columnChart(points, xName, yName, colour = () => "var(--accent)") {
  const ticks = ticksOver(0, Math.max(...points.map(([, value]) => value)), 1);
  return plot([points[0][0] - 0.6, points.at(-1)[0] + 0.6], ticks, xName, yName, (x, y) =>
    points.map(([at, value]) =>
      svg(
        "rect",
        { x: x(at - 0.42), width: x(0.84) - x(0), y: y(value), height: y(0) - y(value), rx: 2, style: `fill: ${colour(at)}` },
        svg("title", {}, `${xName} ${at}: ${whole(value)}`),
      ),
    ),
  );
}

function lineChart(points, xName, yName, marked = points.at(-1)[0]) {
  const values = points.map(([, value]) => value);
  const ticks = ticksOver(Math.min(...values), Math.max(...values));
  return plot([points[0][0] - 0.3, points.at(-1)[0] + 0.3], ticks, xName, yName, (x, y) => [
    svg("polyline", { points: points.map(([at, value]) => `${x(at)},${y(value)}`).join(" ") }),
    points.map(([at, value]) =>
      svg(
        "circle",
        { cx: x(at), cy: y(value), r: 4, class: at === marked ? "marked" : "" },
        svg("title", {}, `${xName} ${at}: ${rounded(value)}`),
      ),
    ),
  ]);
}

// Each row is [name, value, text].
function barList(rows) {
  const largest = Math.max(...rows.map(([, value]) => value));
  const cells = rows.map(([name, value, text]) => [
    html("span", {}, name),
    html("span", { class: "bar", style: `width: ${(100 * value) / largest}%` }),
    html("span", { class: "number" }, text),
  ]);
  return html("div", { class: "bars" }, cells);
}

// A cell's shade is its share of the row. `describe` takes the row, the column, the count and that share.
function heatTable(counts, rowHeads, columnHeads, cellText, describe) {
  const isDense = columnHeads.length > 26;
  const body = counts.map((row, r) => {
    const total = sum(row) || 1;
    const cells = row.map((count, c) => {
      const shade = Math.sqrt(count / total);
      const attributes = {
        class: shade > 0.75 ? "strong" : "",
        style: `--shade: ${percent(shade)}`,
        title: describe(r, c, count, count / total),
      };
      return html("td", attributes, count > 0 && !isDense && cellText(count, count / total));
    });
    return html("tr", {}, html("th", { scope: "row" }, rowHeads[r]), cells);
  });
  const head = html("tr", {}, html("th"), columnHeads.map((name) => html("th", { scope: "col" }, name)));
  const content = html("table", { class: isDense ? "heat dense" : "heat" }, html("thead", {}, head), html("tbody", {}, body));
  return scrolling(content);
}

