// What was found, what has changed, and the search.

function heading({ summary, findings }) {
  const title = `${counted(summary.clusters, "cluster")} of ${counted(summary.nodes, "node")}`;
  document.title = `${title} · Smoothcut`;
  const facts = [
    counted(summary.edges, "edge"),
    counted(summary.features, "feature"),
    `method ${summary.method}`,
    `seed ${summary.seed}`,
    `${summary.device} (${summary.device_model})`,
  ];
  const list = (id, texts) => texts.length > 0 && html("ul", { id }, texts.map((text) => html("li", {}, text)));
  return html(
    "header",
    {},
    html("p", { class: "brand" }, `Smoothcut ${summary.smoothcut_version}`),
    html("h1", {}, title),
    html("p", { class: "caption" }, facts.join(" · ")),
    list("findings", findings),
    list("notes", summary.notes),
  );
}

// A number may be that of a cluster which has no card, or has ended.
function numbered(data, number) {
  const place = placeOf(data, number);
  const name = data.clusters[place]?.name;
  return place < 0 ? html("b", {}, String(number)) : [clusterLink(data, place), name && [" (", userText(name), ")"]];
}

function changesCard(data) {
  const { changes } = data.summary;
  if (!changes?.length) return null;
  const item = ({ kind, from, to, nodes }) => {
    const [earlier, now] = [inARow(from.map((number) => html("b", {}, String(number)))), inARow(to.map((number) => numbered(data, number)))];
    const size = counted(nodes, "node");
    const sentences = {
      born: [now, ` is new, with ${size}.`],
      ended: [earlier, ` has ended. It had ${size}.`],
      split: [earlier, " has split into ", now, `, with ${size} in all.`],
      merged: [earlier, " have merged into ", now, `, with ${size}.`],
    };
    return html("li", {}, sentences[kind]);
  };
  const list = html("ul");
  const { more } = inPortions(list, changes, item, 12, "changes");
  return wide(section("changes", "What changed", "Since the earlier result. All other clusters have kept their numbers.", list, more));
}

function searchBox(data) {
  const { search, clusters, summary } = data;
  if (!search) return null;
  const MOST = 10;
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const idOf = (node) => search.ids[node] ?? String(search.first + node);
  let keys;
  // Whole ids and names come before parts of them.
  const nodesLike = (query) => {
    keys ??= (search.numbers ?? []).map((_, node) => [idOf(node), search.captions[node] ?? ""].map(folded));
    const [equal, others] = [[], []];
    keys.forEach((texts, node) => texts.some((text) => text.includes(query)) && (texts.includes(query) ? equal : others).push(node));
    return equal.concat(others);
  };
  const nodeItem = (node) => {
    const caption = search.captions[node];
    const name = caption ? [userText(caption), " (", userText(idOf(node)), ")"] : userText(idOf(node));
    return html("li", {}, name, " is in ", numbered(data, search.numbers[node]));
  };
  const input = html("input", {
    type: "search",
    "aria-label": "Search",
    placeholder: search.numbers ? "Find a node or a cluster" : "Find a cluster",
  });
  const found = html("ul", { "aria-live": "polite" });
  input.oninput = () => {
    const query = folded(input.value.trim());
    if (!query) return found.replaceChildren();
    const nodes = nodesLike(query);
    const named = clusters.filter(({ number, name }) => String(number) === query || folded(name).includes(query));
    const others = Math.max(0, nodes.length - MOST) + Math.max(0, named.length - MOST);
    const last = others > 0 ? `and ${whole(others)} more` : nodes.length + named.length === 0 && "Nothing matches.";
    found.replaceChildren();
    fill(found, {}, [
      nodes.slice(0, MOST).map(nodeItem),
      named.slice(0, MOST).map(({ number }) => html("li", {}, "Cluster ", numbered(data, number))),
      last && html("li", {}, html("small", {}, last)),
    ]);
  };
  const cause = summary.nodes > search.most ? `The page lists nodes up to ${whole(search.most)}` : "These ids are too long for the page";
  return html("div", { id: "search", role: "search" }, input, !search.numbers && html("small", {}, `${cause}; clusters.csv has them all.`), found);
}

