"use strict";

// The chat, and the few ways in which the page builds elements. Strings only ever become text nodes.

const $ = (id) => document.getElementById(id);
const chat = JSON.parse($("data").textContent);

for (const conversation of chat.conversations) conversation.messages = [];
for (const message of chat.messages) {
  message.conversation = chat.conversations[message.conversation];
  message.parent = message.parent === null ? null : chat.messages[message.parent];
  message.conversation.messages.push(message);
}

/** What the reader has chosen: one conversation, words to find, one person, and summaries or whole messages. */
const state = { isolated: null, terms: [], person: null, brief: false };

function html(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const isListed = (conversation) => conversation.status !== undefined;
const colourOf = (conversation) => (isListed(conversation) ? `c${conversation.colour}` : "grey");
const fadeOf = (conversation) => (state.isolated && state.isolated !== conversation ? "faded" : "");
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Times arrive as the wall clock of the report's zone, so they are formatted as UTC.
const DAY = 86400;
const dayFormat = new Intl.DateTimeFormat("en-GB", {
  timeZone: "UTC",
  day: "numeric",
  month: "short",
  year: "numeric",
});
const dayNumber = (time) => Math.floor(time / DAY);
const clockOf = (time) => new Date(time * 1000).toISOString().slice(11, 16);
const dayOf = (time) =>
  chat.dated ? dayFormat.format(time * 1000) : `Day ${dayNumber(time) - dayNumber(chat.messages[0].time) + 1}`;
