// The map of a sample of the embedding.

const MAP = { width: 560, height: 470, margin: 14 };

// Undoes `pack` of sketch.cpp.
function unpack({ packed, digits, scales, width }) {
  const middle = Math.floor(91 ** digits / 2);
  const points = new Float64Array(scales.length * width);
  for (let index = 0; index < points.length; index++) {
    let level = 0;
    for (let digit = 0; digit < digits; digit++) level = 91 * level + packed.charCodeAt(index * digits + digit) - 35;
    points[index] = (level / middle - 1) * scales[Math.floor(index / width)];
  }
  return points;
}

function place(dots, layout) {
  const [across, down] = [0, 1].map((axis) => {
    const values = layout.filter((_, index) => index % 2 === axis);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { middle: (low + high) / 2, length: high - low || 1 };
  });
  const scale = Math.min((MAP.width - 2 * MAP.margin) / across.length, (MAP.height - 2 * MAP.margin) / down.length);
  dots.forEach((dot, index) => {
    dot.setAttribute("cx", (MAP.width / 2 + scale * (layout[2 * index] - across.middle)).toFixed(1));
    dot.setAttribute("cy", (MAP.height / 2 + scale * (layout[2 * index + 1] - down.middle)).toFixed(1));
  });
}

async function layOut(map, dots, status) {
  const isAnimated = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  for (const state of tsne(unpack(map), dots.length, map.width)) {
    if (state?.step === STEPS || (isAnimated && state?.step % 16 === 0)) place(dots, state.layout);
    if (state) status.value = state.step / STEPS;
    if (!state || state.step % 2 === 0) await new Promise((resume) => setTimeout(resume));
  }
  status.remove();
}

// The ways to colour the map. Each has a value for every dot, and a name and a colour for every value.
function colourings(data) {
  const { map, clusters, confusion } = data;
  const [lowest, highest] = [Math.min(...map.orders), Math.max(...map.orders)];
  return [
    {
      title: "Cluster",
      values: map.clusters.map((cluster) => Math.min(cluster, clusters.length)),
      name: (group) => groupName(data, group),
      colour: (group) => groupColour(data, group),
    },
    confusion && {
      title: "Class",
      values: map.classes,
      name: (row) => className(data, row),
      colour: (row) => (row in confusion.classes ? colourOf(row) : NEUTRAL),
    },
    lowest < highest && {
      title: "Order",
      values: map.orders,
      name: String,
      colour: (order) => `color-mix(in oklch, #e8a820 ${percent((order - lowest) / (highest - lowest))}, #5148c9)`,
    },
  ].filter(Boolean);
}

// Pointing at an entry of the legend dims the other dots.
function paint(dots, legend, { values, name, colour }) {
  const focus = (chosen) => dots.forEach((dot, index) => dot.classList.toggle("dim", (chosen ?? values[index]) !== values[index]));
  dots.forEach((dot, index) => (dot.style.fill = colour(values[index])));
  const entries = [...new Set(values)].sort((a, b) => a - b).map((value) => {
    const entry = html("li", { tabindex: 0 }, swatch(colour(value)), userText(name(value)));
    entry.onpointerenter = entry.onfocus = () => focus(value);
    entry.onpointerleave = entry.onblur = () => focus(null);
    return entry;
  });
  legend.replaceChildren(...entries);
}

function mapCard(data) {
  const { map, summary, confusion } = data;
  if (!map) return null;
  const radius = Math.min(5, 1.4 + 50 / Math.sqrt(map.nodes.length));
  const dots = map.nodes.map((node, index) => {
    const lines = [
      node,
      `cluster ${map.clusters[index]}`,
      confusion && `class: ${className(data, map.classes[index])}`,
      index in map.orders && `order ${map.orders[index]}`,
    ];
    return svg("circle", { r: radius, cx: -10, cy: -10 }, svg("title", {}, lines.filter(Boolean).join("\n")));
  });
  const legend = html("ul", { class: "legend" });
  const buttons = colourings(data).map((colouring) => {
    const button = html("button", { type: "button" }, colouring.title);
    button.onclick = () => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      paint(dots, legend, colouring);
    };
    return button;
  });
  buttons[0].click();
  const status = html("progress", { value: 0, "aria-label": "Laying out the map" });
  setTimeout(() => layOut(map, dots, status));

  const nodes = dots.length < summary.nodes ? `a sample of ${whole(dots.length)} nodes` : "all nodes";
  return card(
    "map",
    "Map",
    `t-SNE of the embedding of ${nodes}. Neighbours here are alike; the gaps between islands have no scale.`,
    html("div", { class: "controls" }, buttons.length > 1 && html("div", { class: "choice" }, buttons), status),
    svg("svg", { viewBox: `0 0 ${MAP.width} ${MAP.height}`, role: "img", "aria-label": "Map of the nodes" }, dots),
    legend,
  );
}

