"use strict";

// The only ways in which the page builds elements. Strings only ever become text nodes.

const byId = (id) => document.getElementById(id);

/** An HTML element. Children may come in arrays, and those that are false or empty are left out. */
function html(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** Class names, less those that are false: `classes("row", isLast && "last")`. */
const classes = (...names) => names.filter(Boolean).join(" ");

const isVisible = (element) => element.getClientRects().length > 0;

const clamp = (value, lowest, highest) => Math.max(lowest, Math.min(highest, value));

const formatNumber = (number) => number.toLocaleString("en");

const counted = (number, noun) => `${formatNumber(number)} ${noun}${number === 1 ? "" : "s"}`;
