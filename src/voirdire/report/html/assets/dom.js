"use strict";

// Strings only ever become text nodes, so nothing that an item holds can become markup.
function el(name, properties, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children.flat().filter((child) => child !== null && child !== false));
  return element;
}

function namedTexts(pairs, className = "") {
  const terms = pairs.flatMap(([name, text]) => [el("dt", {}, name), el("dd", { dir: "auto" }, text)]);
  return el("dl", { className: `texts ${className}` }, terms);
}

function hasModifier(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}

function isTyping(event) {
  return event.target.matches("input, select");
}
