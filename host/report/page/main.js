// Puts the page together.

const data = JSON.parse(document.getElementById("data").textContent);
const present = (...makers) => makers.map((make) => make(data)).filter(Boolean);
// Two small cards stand beside the map.
const [second, ...others] = present(ordersCard, lossCard, countCard, roundsCard, runsCard, timeCard, settingsCard);
const beside = html("div", { class: "stack" }, sizesCard(data), second);
const cards = [mapCard(data), beside, present(clustersCard, linksCard, confusionCard), others];
document.querySelector("main").append(heading(data), html("div", { class: "cards" }, cards));
