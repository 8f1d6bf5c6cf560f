// The nodes at their coordinates, one picture for each slide.

// Returns the figure, and its paths by the places of their clusters.
function slideFigure(data, { name, size, packed }) {
  const spots = new Map();
  const count = packed.length / 6;
  let [width, height] = [1, 1];
  for (let spot = 0; spot < count; spot++) {
    const [x, y, place] = [0, 1, 2].map((field) => levelAt(packed, 3 * spot + field, 2));
    if (!spots.has(place)) spots.set(place, []);
    spots.get(place).push([x, y]);
    [width, height] = [Math.max(width, x), Math.max(height, y)];
  }
  const longest = Math.max(width, height, 1000);
  const across = Math.min(longest / 25, Math.max(longest / 400, Math.sqrt((width * height) / count)));
  const clusters = [...spots].sort(([a], [b]) => a - b);
  const paths = clusters.map(([place, points]) => [
    place,
    svg(
      "path",
      { d: points.map(([x, y]) => `M${x} ${y}h0`).join(""), style: `stroke: ${clusterColour(data, place)}`, "stroke-width": across },
      svg("title", {}, `cluster ${clusterName(data, place)}`),
    ),
  ]);
  const named = clusters.filter(([, points]) => 100 * points.length >= count).map(([place, points]) => [clusterName(data, place), points]);
  const frame = { viewBox: [-across, -across, width + 2 * across, height + 2 * across].join(" "), role: "img" };
  const picture = svg(
    "svg",
    { ...frame, "aria-label": `The clusters of slide ${name}` },
    paths.map(([, path]) => path),
    labelsAmong(named, longest / (data.slides.length > 2 ? 18 : 32)),
  );
  const caption = [data.summary.batches > 1 && [userText(name), " · "], count < size && `${whole(count)} of `, counted(size, "node")];
  return { paths, figure: html("figure", {}, picture, html("figcaption", {}, caption)) };
}

function slidesCard(data) {
  const { slides, summary, clusters } = data;
  if (!slides) return null;
  const drawn = slides.map((slide) => slideFigure(data, slide));
  const focus = (chosen) => {
    for (const [place, path] of drawn.flatMap(({ paths }) => paths)) path.classList.toggle("dim", (chosen ?? place) !== place);
  };
  const entries = clusters.map(({ number, name }, place) => [place, clusterColour(data, place), [html("b", {}, String(number)), userText(name)]]);
  const first = slides.length < summary.batches ? `The first ${slides.length} of ${whole(summary.batches)} slides. ` : "";
  const caption = `${first}Each node is at its first two coordinates; the second runs down, as in an image. Point at a cluster below to see it alone.`;
  const figures = html("div", { class: "slides" }, drawn.map(({ figure }) => figure));
  const part = section("slides", "In place", caption, figures, html("ul", { class: "legend" }, legendEntries(entries, focus)));
  return slides.length > 1 ? wide(part) : part;
}

