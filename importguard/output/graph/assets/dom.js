// Builds elements. Strings become text nodes, so the project's text is never parsed as markup.

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(byId("canvas").namespaceURI, tag), attributes, children);
}

function show(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const namesOf = (flags) => Object.keys(flags).filter((name) => flags[name]);
const unique = (items) => [...new Set(items.filter(Boolean))];
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
