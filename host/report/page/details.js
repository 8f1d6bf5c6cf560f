// The figures behind the result. Each function returns nothing if it has nothing to show.

// The matrices end with one column for all smaller clusters.
const MOST_IN_MATRIX = 50;
const columnName = (data, place) => (place < MOST_IN_MATRIX ? clusterName(data, place) : "rest");
const columnHead = (data, place) => clusterHead(data, place < MOST_IN_MATRIX ? place : Infinity);
const className = ({ confusion }, row) =>
  row < 0 ? "unlabelled" : (confusion.classes[row] ?? counted(confusion.other_classes, "other class", "other classes"));
const SCORES = ["acc", "nmi", "f1", "ari"];

function scoreTiles({ summary }) {
  const tiles = [
    ["Modularity", summary.modularity.toFixed(3), "links inside, less chance"],
    ["Silhouette", summary.silhouette.toFixed(3), "gaps in the embedding, -1 to 1"],
    ...(summary.metrics ? SCORES : []).map((name) => [name.toUpperCase(), percent(summary.metrics[name]), "against the known classes"]),
    ["Fit", duration(summary.seconds.fit), "from arrays to clusters"],
  ];
  const tile = ([name, value, meaning]) => html("div", {}, html("dt", {}, name), html("dd", {}, value, html("small", {}, meaning)));
  return html("dl", { class: "tiles" }, tiles.map(tile));
}

function sizesCard({ sizes }) {
  if (sizes.length < 3 || sizes[0][1] === sizes.at(-1)[1]) return null;
  const ranked = sizes.map(([place, size]) => [place + 1, size]);
  const chart = (sizes.length > MOST_IN_MATRIX ? lineChart : columnChart)(ranked, "rank", "nodes");
  return section("sizes", "Sizes", `The largest has ${counted(sizes[0][1], "node")}, the smallest ${whole(sizes.at(-1)[1])}.`, chart);
}

const wideIfMany = (data, part) => (data.clusters.length > 12 ? wide(part) : part);

function linksCard(data) {
  const { links } = data;
  if (!links || links.ends.length > 26 || !links.ends.some((row, place) => sum(row) > row[place])) return null;
  const heads = () => links.ends.map((_, place) => columnHead(data, place));
  const content = heatTable(
    links.ends,
    heads(),
    heads(),
    (_, share) => (share < 0.005 ? "·" : (100 * share).toFixed(0)),
    (from, to, _, share) => `${percent(share)} of the links from ${columnName(data, from)} lead to ${columnName(data, to)}`,
  );
  const sample = links.sampled ? ` Estimated from ${counted(links.edges, "edge")}.` : "";
  return wideIfMany(data, section("links", "Links between clusters", `Where the links of each row's nodes lead, in percent.${sample}`, content));
}

function confusionCard(data) {
  const { confusion } = data;
  if (!confusion) return null;
  // Classes follow their main clusters, so that agreement shows as a diagonal.
  const rank = (row) => (row in confusion.classes ? indexOfLargest(confusion.counts[row]) : Infinity);
  const rows = [...confusion.counts.keys()].sort((a, b) => rank(a) - rank(b));
  const content = heatTable(
    rows.map((row) => confusion.counts[row]),
    rows.map((row) => userText(className(data, row))),
    confusion.counts[0].map((_, place) => columnHead(data, place)),
    compact,
    (r, place, count) => `${counted(count, "node")} of ${className(data, rows[r])} in cluster ${columnName(data, place)}`,
  );
  const caption = "The nodes of each known class (rows) in each cluster (columns). The fit never saw the classes.";
  return wideIfMany(data, section("confusion", "Classes and clusters", caption, content));
}

function ordersCard({ summary }) {
  if (!(summary.order_histogram?.filter(Boolean).length > 1)) return null;
  const caption = `How many steps of smoothing the nodes took; the mean is ${summary.mean_order.toFixed(1)}.`;
  return section("orders", "Halting orders", caption, columnChart([...summary.order_histogram.entries()], "order", "nodes"));
}

function lossCard({ losses, summary }) {
  if (losses.length < 2) return null;
  const caption = `${counted(summary.epochs, "epoch")}, at ${duration(summary.seconds.epoch)} each.`;
  return section("loss", "Loss", caption, lineChart(losses.map(([index, loss]) => [index + 1, loss]), "epoch", "loss"));
}

function countCard({ summary }) {
  if (!(summary.k_scores?.length > 1)) return null;
  const points = summary.k_scores.map(({ k, score }) => [k, score]).sort(([a], [b]) => a - b);
  const near = points.filter(([k], index) => index < 3 || k <= Math.max(24, 6 * summary.clusters));
  const chart = lineChart(near, "clusters", "score", summary.chosen.k);
  return section("count", "Number of clusters", `The label-free score of the numbers that were tried, up to ${whole(near.at(-1)[0])}. The dot marks the choice, which also weighs how well a partition repeats.`, chart);
}

function roundsCard({ summary }) {
  if (!summary.rounds) return null;
  const change = (sign, count) => (count === undefined ? "" : sign + whole(count));
  const content = table(
    [summary, ...summary.rounds],
    [
      ["Round", "", (_, index) => (index === 0 ? "input" : String(index))],
      ["Added", "number", ({ added }) => change("+", added)],
      ["Removed", "number", ({ removed }) => change("−", removed)],
      ["Edges", "number", ({ edges }) => whole(edges)],
      "homophily" in summary && ["Within a class", "number", ({ homophily }) => percent(homophily)],
    ],
  );
  return section("rounds", "Rounds of rewiring", "How HoLe changed the graph.", content);
}

function runsCard({ summary }) {
  if (!summary.runs) return null;
  const content = table(summary.runs, [
    ["Seed", "", ({ seed }) => (seed === summary.seed ? html("b", {}, `${seed} (kept)`) : String(seed))],
    ["Merit", "number", ({ merit }) => rounded(merit)],
    ["Modularity", "number", ({ modularity }) => modularity.toFixed(3)],
    ...SCORES.map((name) => summary.metrics && [name.toUpperCase(), "number", ({ metrics }) => percent(metrics[name])]),
  ]);
  return section("runs", "Runs", "The run with the greatest merit is kept; merit uses no labels.", content);
}

function timeCard({ summary }) {
  const { load, device_start: start, fit, total } = summary.seconds;
  const parts = [
    ["reading", load],
    ["starting the device", start],
    ...Object.entries(summary.stage_seconds).map(([stage, seconds]) => [`fit: ${stage}`, seconds]),
    ["scoring and writing", total - load - start - fit],
  ];
  const { host, device } = summary.peak_memory_bytes;
  const caption = `Peak memory: ${megabytes(host)} for the process, ${megabytes(device)} of arrays on the device.`;
  const rows = parts.filter(([, seconds]) => seconds >= 5e-5).map(([name, seconds]) => [name, seconds, duration(seconds)]);
  return section("time", "Where the time went", caption, barList(rows));
}

function settingsCard({ summary }) {
  const text = (value) => (typeof value === "number" && !Number.isInteger(value) ? rounded(value) : String(value));
  const list = (title, facts) => {
    const entries = Object.entries(facts).filter(([, value]) => value !== null);
    const items = entries.map(([name, value]) => html("li", {}, name.replaceAll("_", " "), html("b", {}, text(value))));
    return items.length > 0 && [html("h3", {}, title), html("ul", { class: "chips" }, items)];
  };
  const found = Object.fromEntries(Object.entries(summary.input).filter(([, value]) => value !== 0));
  const lists = [list("Given, or by default", summary.settings), list("Chosen by the method", summary.chosen), list("Found in the input", found)];
  return section("settings", "Settings", "", lists);
}

