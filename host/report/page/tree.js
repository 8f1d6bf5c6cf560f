// The levels of clusters, as a list whose entries open.

// Returns the top branches. A branch that holds nothing but one other is shown once.
function branchesOf({ tree, clusters }) {
  const top = [];
  let above = [{ children: top }];
  tree.levels.forEach((entries, level) => {
    above = entries.map(([place, parent, size, name = "", description = ""]) => {
      const branch = { level, place, size, name, description, card: level === tree.chosen && clusters[place], children: [] };
      if (level === 0 || above[parent].size > size) above[parent].children.push(branch);
      else if (branch.card) return Object.assign(above[parent], branch);
      else return above[parent];
      return branch;
    });
  });
  return top;
}

const cardsUnder = (branch) => (branch.card ? [branch.place] : branch.children.flatMap(cardsUnder));

function branchItem(data, branch) {
  const { level, place, size, name, description, card, children } = branch;
  const held = card ? [] : cardsUnder(branch).map((under) => clusterName(data, under));
  const title = card
    ? [clusterLink(data, place), " ", html("b", {}, userText(card.name))]
    : [userText(name || (held.length > 1 ? `${held.length} clusters: ${held.slice(0, 8).join(", ")}${held.length > 8 ? ", …" : ""}` : "a part")), " ", html("small", {}, `level_${level} = ${place}`)];
  const colour = card ? clusterColour(data, place) : NEUTRAL;
  const row = [
    html("span", {}, title),
    html("span", { class: "number" }, whole(size)),
    html("span", { class: "bar", style: `width: ${percent(size / data.tree.levels[0][0][2])}; background: ${colour}` }),
    description && html("small", {}, userText(description.split("; ").slice(0, 3).join("; "))),
  ];
  if (children.length === 0) return html("li", {}, html("div", { class: "branch" }, row));
  const details = html("details", {}, html("summary", { class: "branch" }, row));
  const fillIn = () => details.children.length === 1 && fill(details, {}, branchList(data, children, size));
  details.ontoggle = fillIn;
  details.open = level < data.tree.chosen && data.clusters.length <= 24;
  if (details.open) fillIn();
  return html("li", {}, details);
}

function branchList(data, branches, size) {
  const list = html("ul");
  const { more } = inPortions(list, branches, (branch) => branchItem(data, branch), 12, "groups");
  const unlisted = size - sum(branches.map((branch) => branch.size));
  return [list, more, unlisted > 0 && html("ul", {}, html("li", {}, html("small", {}, `and ${counted(unlisted, "node")} in smaller groups`)))];
}

function treeCard(data) {
  if (!data.tree) return null;
  const counts = data.summary.levels.map(({ clusters }) => whole(clusters));
  const caption = [
    "The levels have ",
    inARow(counts),
    " groups, and levels.csv lists their nodes. Open a group to see its parts. Each is named by what sets it apart from the others in its group.",
  ];
  return section("tree", "From coarse to fine", caption, branchList(data, branchesOf(data), data.summary.nodes));
}

