// One function for each part of the page. Each takes what report.cpp gathered, and returns nothing if it has no data.
// A group is a listed cluster or, last, all the others together.

const groupName = ({ clusters }, group) => (group < clusters.length ? String(group) : "rest");
const groupColour = ({ clusters }, group) => (group < clusters.length ? colourOf(group) : NEUTRAL);
const groupHead = (data, group) => html("span", { class: "group" }, swatch(groupColour(data, group)), groupName(data, group));
const className = ({ confusion }, row) =>
  row < 0 ? "unlabelled" : (confusion.classes[row] ?? counted(confusion.other_classes, "other class", "other classes"));
const SCORES = ["acc", "nmi", "f1", "ari"];

function heading({ summary }) {
  const title = `${counted(summary.clusters, "cluster")} of ${counted(summary.nodes, "node")}`;
  document.title = `${title} · Smoothcut`;
  const facts = [
    counted(summary.edges, "edge"),
    counted(summary.features, "feature"),
    `method ${summary.method}`,
    `seed ${summary.seed}`,
    `${summary.device} (${summary.device_model})`,
  ];
  const tiles = [
    ["Modularity", summary.modularity.toFixed(3), "How many more edges lie inside clusters than chance would put there"],
    ["Silhouette", summary.silhouette.toFixed(3), "How well the clusters stand apart in the embedding, from -1 to 1"],
    ...(summary.metrics ? SCORES : []).map((name) => [
      name.toUpperCase(),
      percent(summary.metrics[name]),
      `Agreement with the classes of ${counted(summary.labelled_nodes, "labelled node")}`,
    ]),
    ["Fit", duration(summary.seconds.fit), "From the arrays to the clusters"],
  ];
  return html(
    "header",
    {},
    html("p", { class: "brand" }, `Smoothcut ${summary.smoothcut_version}`),
    html("h1", {}, title),
    html("p", { class: "caption" }, facts.join(" · ")),
    html("dl", {}, tiles.map(([name, value, title]) => html("div", { title }, html("dt", {}, name), html("dd", {}, value)))),
    summary.notes.length > 0 && html("ul", { id: "notes" }, summary.notes.map((note) => html("li", {}, note))),
  );
}

function sizesCard(data) {
  const { sizes, clusters } = data;
  const chart =
    sizes.length > clusters.length
      ? lineChart(sizes, "cluster", "nodes")
      : columnChart(sizes, "cluster", "nodes", (group) => groupColour(data, group));
  return card("sizes", "Sizes", `The largest has ${counted(sizes[0][1], "node")}, the smallest ${whole(sizes.at(-1)[1])}.`, chart);
}

function clustersCard(data) {
  const { clusters, summary, links, confusion } = data;
  const hasFeatures = clusters.some(({ features }) => features.length > 0);
  const strongest = Math.max(...clusters.map(({ features }) => features[0]?.lead ?? 0));
  const featureChip = ({ name, lead }) =>
    html(
      "li",
      { style: `--shade: ${percent(0.06 + (0.34 * lead) / strongest)}` },
      userText(data.named_features ? name : `#${name}`),
      html("small", {}, lead.toFixed(1)),
    );
  const nodeChips = ({ nodes, sampled }) => [
    html("ul", { class: "chips nodes" }, nodes.map((node) => html("li", {}, userText(node)))),
    !sampled && html("small", {}, "any members: none is in the sample"),
  ];
  const inside = (_, group) => (sum(links.ends[group]) > 0 ? percent(links.ends[group][group] / sum(links.ends[group]), 0) : "–");
  const mainClass = (_, group) => {
    const column = confusion.counts.map((row) => row[group]);
    const row = indexOfLargest(column);
    return column[row] > 0 ? [userText(className(data, row)), html("small", {}, percent(column[row] / sum(column), 0))] : "–";
  };
  const caption = [
    summary.clusters > clusters.length && `The ${clusters.length} largest of ${whole(summary.clusters)}.`,
    hasFeatures && "A feature's number is how far its mean here exceeds its mean elsewhere, in standard deviations.",
    "Typical nodes are those of the map most like the cluster's mean.",
  ];
  const content = table(clusters, [
    ["Cluster", "", (_, group) => groupHead(data, group)],
    ["Nodes", "number", ({ size }) => [whole(size), html("small", {}, percent(size / summary.nodes))]],
    links && ["Links inside", "number", inside],
    confusion && ["Main class", "class", mainClass],
    hasFeatures && ["Typical features", "", ({ features }) => html("ul", { class: "chips" }, features.slice(0, 6).map(featureChip))],
    ["Typical nodes", "", nodeChips],
  ]);
  return wide(card("clusters", "Clusters", caption.filter(Boolean).join(" "), content));
}

const wideIfMany = (data, section) => (data.clusters.length > 12 ? wide(section) : section);

function linksCard(data) {
  const { links } = data;
  if (!links) return null;
  const heads = () => links.ends.map((_, group) => groupHead(data, group));
  const content = heatTable(
    links.ends,
    heads(),
    heads(),
    (_, share) => (share < 0.005 ? "·" : (100 * share).toFixed(0)),
    (from, to, _, share) => `${percent(share)} of the links from ${groupName(data, from)} lead to ${groupName(data, to)}`,
  );
  const sample = links.sampled ? ` Estimated from ${counted(links.edges, "edge")}.` : "";
  return wideIfMany(data, card("links", "Links between clusters", `Where the links of each row's nodes lead, in percent.${sample}`, content));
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
    confusion.counts[0].map((_, group) => groupHead(data, group)),
    compact,
    (r, group, count) => `${counted(count, "node")} of ${className(data, rows[r])} in cluster ${groupName(data, group)}`,
  );
  const caption = "The nodes of each known class (rows) in each cluster (columns). The fit never saw the classes.";
  return wideIfMany(data, card("confusion", "Classes and clusters", caption, content));
}

function ordersCard({ summary }) {
  if (!summary.order_histogram) return null;
  const caption = `How many steps of smoothing the nodes took; the mean is ${summary.mean_order.toFixed(1)}.`;
  return card("orders", "Halting orders", caption, columnChart([...summary.order_histogram.entries()], "order", "nodes"));
}

function lossCard({ losses, summary }) {
  if (losses.length === 0) return null;
  const caption = `${counted(summary.epochs, "epoch")}, at ${duration(summary.seconds.epoch)} each.`;
  return card("loss", "Loss", caption, lineChart(losses.map(([index, loss]) => [index + 1, loss]), "epoch", "loss"));
}

function countCard({ summary }) {
  if (!summary.k_scores) return null;
  const points = summary.k_scores.map(({ k, score }) => [k, score]).sort(([a], [b]) => a - b);
  const chart = lineChart(points, "clusters", "score", summary.chosen.k);
  return card("count", "Number of clusters", "The label-free score of each number that was tried; higher is better.", chart);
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
  return card("rounds", "Rounds of rewiring", "How HoLe changed the graph.", content);
}

function runsCard({ summary }) {
  if (!summary.runs) return null;
  const content = table(summary.runs, [
    ["Seed", "", ({ seed }) => (seed === summary.seed ? html("b", {}, `${seed} (kept)`) : String(seed))],
    ["Merit", "number", ({ merit }) => rounded(merit)],
    ["Modularity", "number", ({ modularity }) => modularity.toFixed(3)],
    ...SCORES.map((name) => summary.metrics && [name.toUpperCase(), "number", ({ metrics }) => percent(metrics[name])]),
  ]);
  return card("runs", "Runs", "The run with the greatest merit is kept; merit uses no labels.", content);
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
  return card("time", "Where the time went", caption, barList(rows));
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
  return card("settings", "Settings", "", lists);
}

