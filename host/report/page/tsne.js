// t-SNE (van der Maaten and Hinton, 2008), with attraction among near neighbours and exact repulsion. The generators
// yield after every few milliseconds of work, so that the page stays responsive.

const STEPS = 400;
const EXAGGERATED_STEPS = 120;

// Weights that fall with squared distance, sum to 1, and have this perplexity.
function neighbourWeights(distances, perplexity) {
  const spread = distances.at(-1) - distances[0] || 1;
  const weights = new Float64Array(distances.length);
  let [low, high] = [-10, 30]; // The precision's binary logarithm.
  for (let halving = 0; halving < 16; halving++) {
    const middle = (low + high) / 2;
    const precision = 2 ** middle / spread;
    let total = 0;
    let energy = 0;
    for (let at = 0; at < weights.length; at++) {
      const scaled = precision * (distances[at] - distances[0]);
      weights[at] = Math.exp(-scaled);
      total += weights[at];
      energy += scaled * weights[at];
    }
    for (let at = 0; at < weights.length; at++) weights[at] /= total;
    if (Math.log(total) + energy / total > Math.log(perplexity)) low = middle;
    else high = middle;
  }
  return weights;
}

function squaredDistances(points, width, from, distances) {
  for (let to = 0; to < distances.length; to++) {
    let total = 0;
    for (let col = 0; col < width; col++) {
      const gap = points[from * width + col] - points[to * width + col];
      total += gap * gap;
    }
    distances[to] = total;
  }
}

function* neighbourhoods(points, count, width) {
  const kept = Math.min(90, count - 1);
  const distances = new Float64Array(count);
  const found = [];
  for (let from = 0; from < count; from++) {
    squaredDistances(points, width, from, distances);
    distances[from] = Infinity;
    const farthest = distances.slice().sort()[kept - 1];
    const near = [];
    for (let step = 1; step < count; step++) {
      // Going on from the node itself, so that equal points do not all choose the same few.
      if (distances[(from + step) % count] <= farthest) near.push((from + step) % count);
    }
    const nodes = Int32Array.from(near.sort((a, b) => distances[a] - distances[b]).slice(0, kept));
    const nearest = Float64Array.from(nodes, (to) => distances[to]);
    found.push({ nodes, weights: neighbourWeights(nearest, Math.max(1, kept / 3)) });
    if (from % 32 === 31) yield;
  }
  return found;
}

// With w = 1 / (1 + |y_i - y_j|^2), a quarter of the gradient at y_i is sum_j (p_ij w - w^2 / sum w) (y_i - y_j).
function setGradient(gradient, layout, neighbours, exaggeration) {
  gradient.fill(0);
  let total = 0;
  for (let i = 0; i < layout.length; i += 2) {
    const x = layout[i];
    const y = layout[i + 1];
    let pushX = 0;
    let pushY = 0;
    for (let j = 0; j < i; j += 2) {
      const dx = x - layout[j];
      const dy = y - layout[j + 1];
      const w = 1 / (1 + dx * dx + dy * dy);
      total += 2 * w;
      pushX += w * w * dx;
      pushY += w * w * dy;
      gradient[j] += w * w * dx;
      gradient[j + 1] += w * w * dy;
    }
    gradient[i] -= pushX;
    gradient[i + 1] -= pushY;
  }
  for (let i = 0; i < gradient.length; i++) gradient[i] /= total;
  for (let i = 0; i < layout.length; i += 2) {
    const { nodes, weights } = neighbours[i / 2];
    for (let at = 0; at < nodes.length; at++) {
      const j = 2 * nodes[at];
      const dx = layout[i] - layout[j];
      const dy = layout[i + 1] - layout[j + 1];
      const pull = (exaggeration * weights[at]) / layout.length / (1 + dx * dx + dy * dy);
      gradient[i] += pull * dx;
      gradient[i + 1] += pull * dy;
      gradient[j] -= pull * dx;
      gradient[j + 1] -= pull * dy;
    }
  }
}

// Yields nothing while it prepares, then {layout, step} after each step; the layout has x and y side by side.
// The start is seeded, and knows nothing of the clusters.
function* tsne(points, count, width) {
  const neighbours = yield* neighbourhoods(points, count, width);
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const layout = Float64Array.from({ length: 2 * count }, () => 1e-3 * (random() - 0.5));
  const [gradient, velocity, gains] = [0, 0, 1].map((value) => new Float64Array(2 * count).fill(value));
  for (let step = 1; step <= STEPS; step++) {
    const exaggeration = step <= EXAGGERATED_STEPS ? 8 : 1;
    const momentum = step <= EXAGGERATED_STEPS ? 0.5 : 0.8;
    setGradient(gradient, layout, neighbours, exaggeration);
    for (let i = 0; i < layout.length; i++) {
      gains[i] = gradient[i] * velocity[i] < 0 ? gains[i] + 0.2 : Math.max(0.01, 0.8 * gains[i]);
      const move = momentum * velocity[i] - (count / exaggeration) * gains[i] * gradient[i];
      velocity[i] = Math.max(-3, Math.min(3, move));
      layout[i] += velocity[i];
    }
    yield { layout, step };
  }
}

