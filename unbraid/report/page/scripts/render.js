// Makes the page show the state. Nothing else changes what a panel holds.

/** The list of each panel, by its view's name. `main.js` fills it. */
const lists = {};

const LIST_CONTENTS = {
  digest: "news or questions",
  untangled: "conversations",
  channel: "messages",
  timeline: "conversations",
  people: "people",
};

function render() {
  const focused = document.activeElement;
  shown = contentsOfState();
  renderControls();
  for (const name of VIEWS) {
    lists[name].show(shown[name], {
      place: storedPlace(placeKey(name)),
      active: selectedIndex(name),
      notice: emptyNotice(LIST_CONTENTS[name]),
    });
  }
  drawOverview();
  markTime(messageAtTop());
  drawGraph(shown.people, choosePerson);
  if (!isVisible(focused)) focusView();
}

function renderControls() {
  document.documentElement.dataset.theme = state.get("theme") ?? "";
  document.body.dataset.view = shown.view;
  document.body.classList.toggle("filtered", shown.isFiltered);
  document.body.classList.toggle("by-match", shown.isRanked);
  for (const button of document.querySelectorAll("nav button")) {
    button.setAttribute("aria-pressed", button.dataset.view === shown.view);
  }
  // Setting it needlessly would move the caret, and end a composition.
  const query = state.get("search") ?? "";
  if (byId("search").value !== query) byId("search").value = query;

  byId("filter").hidden = !shown.isFiltered;
  byId("found").replaceChildren(filterSummary());
  byId("groups").replaceChildren(...groupButtons(shown.digest, jumpInDigest));
  byId("back").hidden = !shown.open;
  byId("untangled-name").textContent = shown.open ? "One conversation" : "Untangled";
  byId("channel-name").textContent = shown.isRanked ? "Best matches" : "As it happened";
  byId("order").hidden = !shown.terms.length;
  byId("order").textContent = shown.isRanked ? "Sort by time" : "Sort by best match";
  byId("scope").textContent = shown.open ? "In the open conversation" : "";
  byId("graph").setAttribute("class", shown.open?.colour ?? "");
}

function filterSummary() {
  const { person, terms, byTime } = shown;
  return html(
    "span",
    "",
    counted(byTime.length, "message"),
    person && [" from ", html("bdi", "", person.name)],
    terms.length > 0 && [" with ", html("bdi", "", state.get("search").trim())],
  );
}

function emptyNotice(things) {
  return shown.isFiltered ? `No ${things} match.` : `No ${things}.`;
}

/** The state's key for a list's place, which depends on how the list is narrowed. */
function placeKey(name) {
  if (shown.open && (name === "untangled" || name === "people")) return `at.${name}.open`;
  if (shown.isFiltered && name !== "people") return `at.${name}.found`;
  return `at.${name}`;
}

/** Where the selected message, its item, its conversation or the chosen person is in a list. */
function selectedIndex(name) {
  const { message, person } = shown;
  if (name === "people") return shown.people.findIndex((tally) => tally.person === person);
  if (!message) return -1;
  if (name === "digest") return shown.digest.indexOf(message.item);
  if (name === "timeline") return shown.timeline.indexOf(message.conversation);
  return shown[name].indexOf(message);
}

function messageAtTop() {
  return shown.channel[lists.channel.place.index];
}

function focusView() {
  lists[shown.view].element.focus();
}
