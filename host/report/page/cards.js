// A card for each cluster. A cluster's place counts from the largest; those without a card share the next place.

const clusterName = ({ clusters }, place) => String(clusters[place]?.number ?? "rest");
// Colours follow the numbers, and so last from one result to the next.
const clusterColour = ({ clusters }, place) => (place in clusters ? colourOf(clusters[place].number) : NEUTRAL);
const clusterHead = (data, place) => html("span", { class: "group" }, swatch(clusterColour(data, place)), clusterName(data, place));
const placeOf = ({ clusters }, number) => clusters.findIndex((cluster) => cluster.number === number);

function clusterLink(data, place) {
  const name = clusterName(data, place);
  return html("a", { class: "group", href: `#cluster-${name}`, "aria-label": `cluster ${name}` }, swatch(clusterColour(data, place)), name);
}

// Each trait is [list, subject, inside, elsewhere]. Words are in a list, and the others in a table.
function traitViews(traits) {
  const rows = traits.filter(([list]) => !list);
  const columns = [
    ["", "", ([, subject]) => userText(subject)],
    ["here", "number", ([, , inside]) => inside],
    ["elsewhere", "number", ([, , , elsewhere]) => elsewhere],
  ];
  const chip = ([, subject, inside, elsewhere]) =>
    html("li", {}, userText(subject), html("small", {}, elsewhere ? `${inside} / ${elsewhere}` : inside));
  const words = traits.filter(([list]) => list);
  const views = [rows.length > 0 && table(rows, columns).firstChild, words.length > 0 && html("ul", { class: "chips" }, words.map(chip))];
  return traits[0]?.[0] ? views.reverse() : views;
}

function badge({ summary }, number) {
  const change = summary.changes?.find(({ to }) => to.includes(number));
  return change && html("span", { class: "badge" }, change.kind === "born" ? "new" : change.kind);
}

function clusterCard(data, cluster, place) {
  const { number, name, size, traits, connected, typical, neighbours } = cluster;
  const member = ([id, caption]) => fill(userText(caption ?? id), { title: id }, []);
  const commas = (items) => items.length > 0 && items.map((item, index) => [index > 0 && ", ", item]);
  const neighbour = ([other, share]) => html("span", { class: "number" }, `${percent(share, 0)} to `, clusterLink(data, other));
  const nearest = neighbours.filter(([, share]) => share >= 0.01).slice(0, 2);
  const facts = [
    ["Best connected", commas(connected.map(member))],
    ["Typical", commas(typical.map(member))],
    ["Links", "inside" in cluster && commas([`${percent(cluster.inside, 0)} inside`, ...nearest.map(neighbour)])],
    ["Main class", cluster.class && [userText(cluster.class[0]), ` (${percent(cluster.class[1], 0)})`]],
  ].filter(([, content]) => content);
  const stability = "stability" in cluster ? ` · stability ${cluster.stability.toFixed(2)}` : "";
  return html(
    "article",
    { id: `cluster-${number}`, style: `--colour: ${colourOf(number)}` },
    html("h3", { tabindex: -1 }, clusterHead(data, place), userText(name), badge(data, number)),
    html("p", { class: "caption" }, `${counted(size, "node")} · ${percent(size / data.summary.nodes)}${stability}`),
    traitViews(traits),
    html("dl", {}, facts.map(([term, content]) => [html("dt", {}, term), html("dd", {}, content)])),
  );
}

function cardsPart(data) {
  const { clusters, summary, links } = data;
  const list = html("div", { class: "cards" });
  const { more, reveal } = inPortions(list, clusters, (cluster, place) => clusterCard(data, cluster, place), 24, "clusters");
  // A link may lead to a card that is not there yet.
  const follow = (hash) => {
    const place = placeOf(data, Number(/^#cluster-(\d+)$/.exec(hash)?.[1]));
    if (place < 0) return false;
    reveal(place);
    list.children[place].scrollIntoView({ block: "center" });
    list.children[place].firstChild.focus({ preventScroll: true });
    return true;
  };
  addEventListener("click", (event) => follow(event.target.closest("a")?.getAttribute("href")) && event.preventDefault());
  setTimeout(() => follow(location.hash));

  const has = (test) => clusters.some(({ traits }) => traits.some(test));
  const caption = [
    summary.clusters > clusters.length && `The ${whole(clusters.length)} largest of ${whole(summary.clusters)}.`,
    has(Boolean) ? "Each card lists what marks the cluster, strongest first." : summary.features > 0 && "No feature marks any cluster.",
    has(([list, , , elsewhere]) => list && elsewhere) && "A shaded word or feature has the share of the nodes that have it, here / elsewhere.",
    clusters.some((cluster) => "stability" in cluster) &&
      (summary.chosen.embedding === "previous"
        ? "Stability is its overlap with the most like cluster of the earlier result, from 0 to 1."
        : "Stability runs from 0 to 1, and is good from 0.75."),
    data.rows_sampled && "The figures of large clusters come from an even sample of their nodes.",
    links?.sampled && `Links and the best-connected nodes are estimated from ${counted(links.edges, "edge")}.`,
  ];
  return html(
    "div",
    { id: "clusters" },
    html("h2", { class: "part" }, "The clusters"),
    html("p", { class: "caption" }, caption.filter(Boolean).join(" ")),
    list,
    more,
  );
}

