// Pickled estimators keep the page's data, so that of every release must still be drawn.

// Version 1 has no version. Its clusters have features with leads in standard deviations, and bare ids.
function upToDate(data) {
  if (data.version) return data;
  const featureName = ({ name }) => (data.named_features ? name : `#${name}`);
  const clusters = data.clusters.map(({ size, features, nodes, sampled }, number) => {
    const ends = data.links?.ends[number] ?? [];
    return {
      number,
      size,
      name: features.slice(0, 2).map(featureName).join(", "),
      traits: features.slice(0, 6).map((feature) => ["features", featureName(feature), `+${feature.lead.toFixed(1)} sd`]),
      connected: [],
      typical: sampled ? nodes.map((id) => [id]) : [],
      neighbours: [],
      ...(sum(ends) > 0 && { inside: ends[number] / sum(ends) }),
    };
  });
  return { ...data, clusters, findings: [] };
}

