// The map of a sample of the embedding.

const MAP = { width: 560, height: 470, margin: 14 };

// Undoes `append_digits` of sketch.hpp.
function levelAt(packed, index, digits) {
  let level = 0;
  for (let digit = 0; digit < digits; digit++) level = 91 * level + packed.charCodeAt(index * digits + digit) - 35;
  return level;
}

function unpack({ packed, digits, scales, width }) {
  const middle = Math.floor(91 ** digits / 2);
  const valueAt = (_, index) => (levelAt(packed, index, digits) / middle - 1) * scales[Math.floor(index / width)];
  return Float64Array.from({ length: scales.length * width }, valueAt);
}

// Moves and scales a layout, with x and y side by side, to fill the frame.
function fitted(layout, margin) {
  const [across, down] = [0, 1].map((axis) => {
    const values = layout.filter((_, index) => index % 2 === axis);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return { middle: (low + high) / 2, length: high - low || 1 };
  });
  const scale = Math.min((MAP.width - 2 * margin) / across.length, (MAP.height - 2 * margin) / down.length);
  return Array.from({ length: layout.length / 2 }, (_, index) => [
    MAP.width / 2 + scale * (layout[2 * index] - across.middle),
    MAP.height / 2 + scale * (layout[2 * index + 1] - down.middle),
  ]);
}

// Returns the dots' places.
async function layOut(map, dots, status) {
  const isAnimated = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  let places;
  for (const state of tsne(unpack(map), dots.length, map.width)) {
    if (state?.step === STEPS || (isAnimated && state?.step % 16 === 0)) {
      places = fitted(state.layout, MAP.margin);
      dots.forEach((dot, index) => fill(dot, { cx: places[index][0].toFixed(1), cy: places[index][1].toFixed(1) }, []));
    }
    if (state) status.value = state.step / STEPS;
    if (!state || state.step % 2 === 0) await new Promise((resume) => setTimeout(resume));
  }
  status.remove();
  return places;
}

// The ways to colour the map. Each has a value for every dot, and a name and a colour for every value.
function colourings(data) {
  const { map, clusters, confusion } = data;
  const [lowest, highest] = [Math.min(...map.orders), Math.max(...map.orders)];
  return [
    {
      title: "Cluster",
      values: map.clusters.map((place) => Math.min(place, clusters.length)),
      name: (place) => clusterName(data, place),
      colour: (place) => clusterColour(data, place),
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

// Until the dots have their places, there is nowhere to write their names.
function paint({ dots, places, legend, labels }, { values, name, colour }) {
  const focus = (chosen) => dots.forEach((dot, index) => dot.classList.toggle("dim", (chosen ?? values[index]) !== values[index]));
  dots.forEach((dot, index) => (dot.style.fill = colour(values[index])));
  const distinct = [...new Set(values)].sort((a, b) => a - b);
  legend.replaceChildren(...legendEntries(distinct.map((value) => [value, colour(value), userText(name(value))]), focus));
  const placesOf = (value) => [cutShort(name(value), 18), places.filter((_, index) => values[index] === value)];
  labels.replaceChildren(...(places && distinct.length <= 30 ? labelsAmong(distinct.map(placesOf), 14) : []));
}

function mapCard(data) {
  const { map, summary, confusion } = data;
  // A sample with only a few nodes of each cluster shows none of them.
  if (!map?.scales.some(Boolean) || map.nodes.length < Math.min(summary.nodes, 8 * summary.clusters)) return null;
  const radius = Math.min(5, 1.4 + 50 / Math.sqrt(map.nodes.length));
  const dots = map.nodes.map((node, index) => {
    const lines = [
      node,
      map.clusters[index] in data.clusters && `cluster ${clusterName(data, map.clusters[index])}`,
      confusion && `class: ${className(data, map.classes[index])}`,
      index in map.orders && `order ${map.orders[index]}`,
    ];
    return svg("circle", { r: radius, cx: -10, cy: -10 }, svg("title", {}, lines.filter(Boolean).join("\n")));
  });
  const drawing = { dots, places: null, legend: html("ul", { class: "legend" }), labels: svg("g") };
  const buttons = colourings(data).map((colouring, index) =>
    button(() => {
      buttons.forEach((other, at) => other.setAttribute("aria-pressed", at === index));
      paint(drawing, colouring);
    }, colouring.title),
  );
  buttons[0].click();
  const status = html("progress", { value: 0, "aria-label": "Laying out the map" });
  setTimeout(async () => {
    drawing.places = await layOut(map, dots, status);
    buttons.find((each) => each.getAttribute("aria-pressed") === "true").click();
  });

  const nodes = dots.length < summary.nodes ? `a sample of ${whole(dots.length)} nodes` : "all nodes";
  return section(
    "map",
    "Map of the nodes",
    `A t-SNE of ${nodes}. Neighbours here are alike; the gaps between islands have no scale.`,
    html("div", { class: "controls" }, buttons.length > 1 && html("div", { class: "choice" }, buttons), status),
    svg("svg", { viewBox: `0 0 ${MAP.width} ${MAP.height}`, role: "img", "aria-label": "Map of the nodes" }, dots, drawing.labels),
    drawing.legend,
  );
}

