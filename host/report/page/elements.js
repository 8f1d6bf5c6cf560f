// Building blocks. Every string enters the page as a text node or an attribute's value, never as markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat(Infinity).filter((child) => child instanceof Node || typeof child === "string"));
  return node;
}

// Children that are neither nodes nor strings are left out, so `condition && child` works.
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const sum = (values) => values.reduce((total, value) => total + value, 0);
const indexOfLargest = (values) => values.indexOf(Math.max(...values));

const whole = (value) => Math.round(value).toLocaleString("en");
const counted = (count, one, many = `${one}s`) => `${whole(count)} ${count === 1 ? one : many}`;
const percent = (share, decimals = 1) => `${(100 * share).toFixed(decimals)}%`;
const cutShort = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
const inARow = (items) => items.map((item, index) => [index === 0 ? "" : index === items.length - 1 ? " and " : ", ", item]);
const rounded = (value) => String(Number(value.toPrecision(4)));
const duration = (seconds) => (seconds < 1 ? `${Number((1000 * seconds).toPrecision(3))} ms` : `${seconds.toFixed(2)} s`);
const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;
const compact = (value) =>
  Math.abs(value) < 1e4 ? rounded(value) : value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 });

// Petroff's (2021) ten colours, which readers with any common kind of colour blindness can tell apart. Wherever a colour
// stands for a cluster, its number is written too.
const PALETTE = ["#3f90da", "#ffa90e", "#bd1f01", "#94a4a2", "#832db6", "#a96b59", "#e76300", "#b9ac70", "#717581", "#92dadd"];
const NEUTRAL = "var(--neutral)";

// Beyond the palette, hues advance by the golden angle, at three levels of lightness.
const colourOf = (index) => PALETTE[index] ?? `hsl(${(index * 137.5) % 360} 52% ${40 + 14 * (index % 3)}%)`;
const swatch = (colour) => html("span", { class: "swatch", style: `background: ${colour}` });

// <bdi> keeps a name with right-to-left marks from reordering the text around it.
const userText = (text) => html("bdi", { title: text }, text);

function section(id, title, caption, ...content) {
  return html("section", { id }, html("h2", {}, title), caption && html("p", { class: "caption" }, caption), content);
}

function wide(element) {
  element.classList.add("wide");
  return element;
}

function button(onclick, ...content) {
  return Object.assign(html("button", { type: "button" }, content), { onclick });
}

// Fills `list` with the first items, and gives a button that adds more. `reveal` adds all up to an index.
function inPortions(list, items, make, first, things) {
  const more = button(() => {
    const next = list.children.length;
    reveal(next + 4 * first - 1);
    list.children[next].querySelector("summary, [tabindex], a")?.focus();
  });
  more.classList.add("more");
  function reveal(last) {
    const start = list.children.length;
    list.append(...items.slice(start, Math.max(start, last + 1)).map((item, offset) => make(item, start + offset)));
    more.textContent = `Show more of the other ${whole(items.length - list.children.length)} ${things}`;
    if (list.children.length === items.length) more.remove();
  }
  reveal(first - 1);
  return { more: items.length > first && more, reveal };
}

// The entries are [value, colour, content]. Pointing at one, or reaching it by the keyboard, calls `focus` with its value.
function legendEntries(entries, focus) {
  return entries.slice(0, 30).map(([value, colour, content]) => {
    const entry = html("li", { tabindex: 0 }, swatch(colour), content);
    entry.onpointerenter = entry.onfocus = () => focus(value);
    entry.onpointerleave = entry.onblur = () => focus(null);
    return entry;
  });
}

// Writes each name where its points lie thickest.
function labelsAmong(pointsByName, size) {
  return pointsByName.slice(0, 30).map(([name, points]) => {
    const some = points.filter((_, index) => index % Math.ceil(points.length / 400) === 0);
    const crowd = ([x, y]) => sum(some.map((other) => Math.exp(-((other[0] - x) ** 2 + (other[1] - y) ** 2) / (2 * size) ** 2)));
    const [x, y] = some[indexOfLargest(some.map(crowd))];
    return svg("text", { class: "tag", x, y, "font-size": size, "stroke-width": size / 4 }, name);
  });
}

const scrolling = (content) => html("div", { class: "scroll", tabindex: 0 }, content);

// Each column is [heading, class, cell], where `cell` takes a row and its index.
function table(rows, columns) {
  const shown = columns.filter(Boolean);
  const head = shown.map(([heading, kind]) => html("th", { class: kind, scope: "col" }, heading));
  const body = rows.map((row, index) =>
    html("tr", {}, shown.map(([, kind, cell]) => html("td", { class: kind }, cell(row, index)))),
  );
  const content = html("table", {}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body));
  return scrolling(content);
}

