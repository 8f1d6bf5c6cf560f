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
const rounded = (value) => String(Number(value.toPrecision(4)));
const duration = (seconds) => (seconds < 1 ? `${Number((1000 * seconds).toPrecision(3))} ms` : `${seconds.toFixed(2)} s`);
const megabytes = (bytes) => `${(bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 })} MB`;
const compact = (value) =>
  Math.abs(value) < 1e4 ? rounded(value) : value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 });

const PALETTE = ["#3b7dd8", "#f08c2e", "#2fa877", "#de4f5b", "#9468d6", "#d6b122", "#25b3cc", "#e579bd", "#9a6a48", "#8cb93c"];
const NEUTRAL = "var(--neutral)";

// Beyond the palette, hues advance by the golden angle, at three levels of lightness.
const colourOf = (index) => PALETTE[index] ?? `hsl(${(index * 137.5) % 360} 52% ${40 + 14 * (index % 3)}%)`;
const swatch = (colour) => html("span", { class: "swatch", style: `background: ${colour}` });

// <bdi> keeps a name with right-to-left marks from reordering the text around it.
const userText = (text) => html("bdi", { title: text }, text);

function card(id, title, caption, ...content) {
  return html("section", { id }, html("h2", {}, title), caption && html("p", { class: "caption" }, caption), content);
}

function wide(section) {
  section.classList.add("wide");
  return section;
}

// Each column is [heading, class, cell], where `cell` takes a row and its index.
function table(rows, columns) {
  const shown = columns.filter(Boolean);
  const head = shown.map(([heading, kind]) => html("th", { class: kind, scope: "col" }, heading));
  const body = rows.map((row, index) =>
    html("tr", {}, shown.map(([, kind, cell]) => html("td", { class: kind }, cell(row, index)))),
  );
  const content = html("table", {}, html("thead", {}, html("tr", {}, head)), html("tbody", {}, body));
  return html("div", { class: "scroll" }, content);
}

