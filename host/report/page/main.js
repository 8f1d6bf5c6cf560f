// Puts the page together.

const data = upToDate(JSON.parse(document.getElementById("data").textContent));
const sections = (...makers) => html("div", { class: "sections" }, makers.map((make) => make(data)));
fill(document.querySelector("main"), {}, [
  heading(data),
  searchBox(data),
  sections(changesCard, slidesCard, networkCard, mapCard),
  cardsPart(data),
  treeCard(data),
  html("h2", { class: "part" }, "The figures behind it"),
  scoreTiles(data),
  sections(linksCard, confusionCard, sizesCard, countCard, ordersCard, lossCard, roundsCard, runsCard, timeCard, settingsCard),
]);
