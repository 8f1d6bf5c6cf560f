// The clusters as discs, and the links between them as lines.

// Fruchterman and Reingold's forces, from a spiral. A pull to the middle keeps loose clusters in sight.
function springLayout(count, springs) {
  const rounds = count > 300 ? 120 : 400;
  const layout = new Float64Array(2 * count);
  for (let at = 0; at < count; at++) layout.set([Math.cos(2.4 * at), Math.sin(2.4 * at)].map((along) => along * Math.sqrt(at + 0.5)), 2 * at);
  const forces = new Float64Array(2 * count);
  const pull = (i, j, strengthAt) => {
    const dx = layout[j] - layout[i];
    const dy = layout[j + 1] - layout[i + 1];
    const strength = strengthAt(dx * dx + dy * dy + 1e-6);
    forces[i] += strength * dx;
    forces[i + 1] += strength * dy;
    forces[j] -= strength * dx;
    forces[j + 1] -= strength * dy;
  };
  const repulsion = (squared) => -1 / squared;
  for (let round = 0; round < rounds; round++) {
    layout.forEach((value, index) => (forces[index] = -(index % 2 === 0 ? 0.7 : 1) * value));
    for (let i = 0; i < layout.length; i += 2) for (let j = 0; j < i; j += 2) pull(i, j, repulsion);
    for (const [from, to, weight] of springs) pull(2 * from, 2 * to, (squared) => weight * Math.sqrt(squared));
    const longestStep = 0.3 * Math.sqrt(count) * (1 - round / rounds) ** 2;
    for (let i = 0; i < layout.length; i += 2) {
      const share = Math.min(0.2, longestStep / (Math.hypot(forces[i], forces[i + 1]) || 1));
      layout[i] += share * forces[i];
      layout[i + 1] += share * forces[i + 1];
    }
  }
  return layout;
}

// Pushes overlapping discs apart, within the frame.
function separate(places, radii, margins) {
  for (let round = 0; round < 30; round++) {
    places.forEach((a, i) => {
      for (let j = 0; j < i; j++) {
        const b = places[j];
        const [dx, dy, wanted] = [a[0] - b[0] || 0.01, a[1] - b[1], radii[i] + radii[j]];
        if (dx * dx + dy * dy >= wanted * wanted) continue;
        const push = (wanted / Math.hypot(dx, dy) - 1) / 2;
        [a[0], a[1], b[0], b[1]] = [a[0] + push * dx, a[1] + push * dy, b[0] - push * dx, b[1] - push * dy];
      }
    });
    places.forEach((point, i) =>
      [MAP.width, MAP.height].forEach((length, axis) => {
        const margin = Math.max(radii[i], margins[axis]);
        point[axis] = Math.max(margin, Math.min(length - margin, point[axis]));
      }),
    );
  }
}

function networkCard(data) {
  const { clusters, summary } = data;
  const isNamed = clusters.length <= 12;
  const links = clusters.flatMap(({ neighbours }, from) =>
    neighbours.slice(0, isNamed ? 5 : 2).map(([to, share]) => [from, to, share, share / neighbours[0][1] || 0]),
  );
  if (clusters.length < 3 || links.length === 0) return null;
  const total = sum(clusters.map(({ size }) => size));
  const scale = Math.min(Math.sqrt((0.05 * MAP.width * MAP.height) / total), 44 / Math.sqrt(clusters[0].size));
  const radii = clusters.map(({ size }) => Math.max(clusters.length > 50 ? 2 : 9, scale * Math.sqrt(size)));
  const places = fitted(springLayout(clusters.length, links.map(([from, to, , weight]) => [from, to, weight])), isNamed ? 70 : 20);
  separate(places, radii.map((radius) => radius + (isNamed ? 32 : 1)), isNamed ? [58, 0] : [0, 0]);

  const heaviest = Math.max(0.1, ...links.map(([, , share]) => share));
  const lines = links.map(([from, to, share]) => {
    const [[x1, y1], [x2, y2]] = [places[from], places[to]];
    const words = `${percent(share)} of the links from ${clusterName(data, from)} lead to ${clusterName(data, to)}`;
    const width = 0.3 + (Math.min(9, 50 / Math.sqrt(clusters.length)) * share) / heaviest;
    return svg("line", { x1, y1, x2, y2, "stroke-width": width }, svg("title", {}, words));
  });
  const discs = clusters.map(({ number, name, size }, place) => {
    const disc = svg("circle", { cx: places[place][0], cy: places[place][1], r: radii[place], style: `fill: ${colourOf(number)}` });
    const title = svg("title", {}, `${number} ${name}\n${counted(size, "node")}`);
    // The cards are the keyboard's way to the clusters.
    return svg("a", { href: `#cluster-${number}`, tabindex: -1 }, disc, title);
  });
  const labels = clusters.map(({ number, name }, place) => {
    const text = (below, size, words) =>
      svg("text", { class: "tag", x: places[place][0], y: places[place][1] + below, "font-size": size, "stroke-width": 3 }, words);
    const lines = isNamed ? name.split(", ").slice(0, 2) : [];
    return [radii[place] >= 9 && text(0, 13, String(number)), lines.map((line, at) => text(radii[place] + 10 + 13 * at, 12, cutShort(line, 15)))];
  });
  const largest = clusters.length < summary.clusters ? `The ${whole(clusters.length)} largest. ` : "";
  return section(
    "network",
    "How the clusters link",
    `${largest}A disc's area follows its nodes. Lines lead where most of its outer links do; the wider, the greater their share.`,
    svg("svg", { viewBox: `0 0 ${MAP.width} ${MAP.height}`, role: "img", "aria-label": "Map of the clusters" }, lines, discs, labels),
  );
}

