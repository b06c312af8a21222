// Makes the page show the state. Nothing else changes what a panel holds.

/** The list of each panel, by its view's name. `main.js` fills it. */
const lists = {};

const LIST_CONTENTS = {
  digest: "news or questions",
  untangled: "conversations",
  channel: "messages",
  timeline: "conversations",
  people: "people",
  desk: "open questions",
  channels: "channels",
};
const FILTERED_LISTS = ["digest", "untangled", "channel", "timeline"];

function render() {
  const focused = document.activeElement;
  const before = shown;
  shown = contentsOfState();
  renderHeader();
  renderControls();
  if (shown.chat !== before?.chat) {
    limitToChat();
    renderStats();
  }
  for (const name of LISTS) {
    lists[name].show(shown[name], {
      place: storedPlace(placeKey(name)),
      active: selectedIndex(name),
      notice: emptyNotice(name),
    });
  }
  drawOverview();
  markTime(messageAtTop());
  drawGraph(shown.people, choosePerson);

  const wasInConversation = before?.open && !shown.open && focused === lists.untangled.element;
  if (wasInConversation || !isVisible(focused)) focusList(before?.open && before.from);
}

function renderControls() {
  const { chat, view, layout, open, query, isRanked } = shown;
  document.documentElement.dataset.theme = state.get("theme") ?? "";
  Object.assign(document.body.dataset, { view, layout });
  document.body.className = classes(
    chat === workspace && "whole",
    open && "open",
    shown.isFiltered && "filtered",
    isRanked && "by-match",
  );
  for (const button of document.querySelectorAll("nav button")) {
    button.setAttribute("aria-pressed", button.dataset.view === view);
  }
  const digestName = chat === workspace ? "What mattered" : "Digest";
  byId("digest-name").textContent = query ? "Found" : digestName;
  byId("groups").replaceChildren(...groupButtons(shown.digest, jumpInDigest));
  byId("channel-name").textContent = isRanked ? "Best matches" : "As it happened";
  byId("order").hidden = !query?.lookups.length;
  byId("order").textContent = isRanked ? "Sort by time" : "Sort by best match";
  byId("scope").textContent = open ? "In the open conversation" : "";
  byId("graph").setAttribute("class", open?.colour ?? "");
  byId("left-out").textContent = leftOutNote();
  renderQueueControls();
  renderConversationControls();
}

function renderConversationControls() {
  const { open, spot, layout } = shown;
  byId("untangled-name").textContent = open ? "One conversation" : "Untangled";
  byId("back").hidden = !open;
  byId("in-context").hidden = !open || layout === "channel";
  const link = open && linkOf(spot);
  byId("original").hidden = !link;
  if (link) Object.assign(byId("original"), { href: link, textContent: platformOf(link) });
}

function emptyNotice(name) {
  const things = LIST_CONTENTS[name];
  if (!shown.isFiltered || !FILTERED_LISTS.includes(name)) return `No ${things}.`;
  if (name === "digest" && shown.query) return shown.query.problem ?? "Nothing was found.";
  return `No ${things} match.`;
}

/** The state's key for a list's place, which depends on how the list is narrowed. */
function placeKey(name) {
  const { open } = shown;
  const followsSpot = name === "channel" && state.has("spot");
  if (open && (name === "untangled" || name === "people" || followsSpot)) return `at.${name}.open`;
  if (shown.isFiltered && FILTERED_LISTS.includes(name)) return `at.${name}.found`;
  return `at.${name}`;
}

/** Where the selected message, its item, its conversation or the chosen person is in a list. */
function selectedIndex(name) {
  const { message, spot, person } = shown;
  if (name === "people") return shown.people.findIndex((tally) => tally.person === person);
  if (!message) return -1;
  if (name === "timeline") return shown.timeline.indexOf(message.conversation);
  if (name === "digest" && shown.query) {
    return shown.digest.findIndex((hit) => (hit.item ?? hit.message) === holderOf(message));
  }
  return shown[name].indexOf(name === "digest" || name === "desk" ? message.item : spot);
}

function messageAtTop() {
  return shown.channel[lists.channel.place.index];
}

/** Put the focus in a list if it is in sight, and else in the view's. */
function focusList(name) {
  [name, shown.view].map(byId).find((element) => element && isVisible(element))?.focus();
}
