// What the reader can do. Each action changes the state, and is one step of the browser's history.

const CLOSED = { open: null, from: null, spot: null, ...withoutPlaces("open") };
const NO_SELECTION = { message: null, of: null, ...CLOSED };
const NEW_FILTER = { ...NO_SELECTION, ...withoutPlaces("found") };

/** Whether the screen is small, and shows one panel at a time. */
const showsOnePanel = () => isVisible(document.querySelector("nav"));

function rememberPlaces() {
  for (const name of LISTS) {
    if (lists[name].entries.length) storePlace(placeKey(name), lists[name].place);
  }
}

function savePlaces() {
  rememberPlaces();
  writeState({ newStep: false });
}

/** Change the state and show it. `scroll` may then move the lists, within the same step. */
function navigate(changes, { newStep = true, scroll = () => {} } = {}) {
  if (newStep) savePlaces();
  else rememberPlaces();
  changeState(changes);
  render();
  scroll();
  rememberPlaces();
  writeState({ newStep });
}

/** Bring the lists to the selection. The queue, and the list that it was chosen in, stay put. */
function revealSelection(chosenIn = null) {
  for (const name of LISTS) {
    if (name !== chosenIn && name !== "desk") lists[name].reveal(lists[name].active);
  }
}

/** The view to go to. A large screen keeps the people open beside it. */
function viewFor(name) {
  return shown.view === "people" && !showsOnePanel() ? "people" : name;
}

function showView(name) {
  navigate({ view: name });
}

/** The digest or the help desk, with no conversation over it. */
function showPage(name) {
  navigate({ ...CLOSED, view: name });
}

/** The changes that show one channel or all of them, from the top, under the same search. */
function changesToShow(chat) {
  const places = Object.fromEntries(LISTS.map((name) => [`at.${name}`, null]));
  const channel = chat === workspace ? null : chat.name;
  return { ...NEW_FILTER, ...places, person: null, channel };
}

function showChat(chat) {
  const view = shown.layout === "desk" ? (state.get("open") ?? shown.view) : "digest";
  navigate({ ...changesToShow(chat), view });
}

/** Leave the list that led to a conversation, and show it among its channel's other messages. */
function showInChannel() {
  const { spot } = shown;
  const changes = { search: null, order: null, message: spot.id, open: "channel", view: "channel" };
  navigate({ ...changesToShow(spot.channel), ...changes }, { scroll: revealSelection });
}

/** Show a message's conversation alone, and bring every other panel to that message. */
function openConversation(message, from) {
  const changes = {
    ...CLOSED,
    view: viewFor("untangled"),
    message: message.id,
    of: shown.chat === workspace ? message.channel.name : null,
    open: shown.open && shown.view === "untangled" ? state.get("open") : shown.view,
    from,
  };
  const { place } = lists[from];
  const scroll = () => {
    if (from === "untangled") return revealSelection();
    lists[from].goTo(place);
    revealSelection(from);
  };
  navigate(changes, { scroll });
  lists.untangled.element.focus();
}

/** Go to another message of the open conversation. Closing it still leads to where it was opened. */
function moveWithin(message) {
  const { place } = lists.channel;
  const scroll = () => {
    lists.channel.goTo(place);
    for (const list of [lists.untangled, lists.channel]) list.reveal(list.active);
  };
  navigate({ spot: message.id }, { scroll });
}

function closeConversation() {
  const view = shown.view === "untangled" ? state.get("open") : shown.view;
  const wasChosenHere = shown.from === "untangled";
  const scroll = () => wasChosenHere || lists.untangled.reveal(lists.untangled.active);
  navigate({ ...CLOSED, view }, { scroll });
}

/** Bring the channel, the lanes and the conversations to a message's time. */
function goToTimeOf(message, { isPreview = false } = {}) {
  if (!message) return;
  const view = isPreview ? shown.view : viewFor("channel");
  const changes = { ...NO_SELECTION, view, message: message.id };
  if (shown.isRanked) changes.order = "time";
  const scroll = () => {
    const hasBegun = (conversation) => conversation.messages[0].time <= message.time;
    const lane = Math.max(0, shown.timeline.findLastIndex(hasBegun));
    const card = hasItems(message.conversation) ? message : shown.timeline[lane];
    lists.timeline.goTo({ index: lane, offset: 0 });
    lists.untangled.reveal(shown.untangled.indexOf(card));
    lists.channel.goTo({ index: lists.channel.active, offset: 0 });
  };
  navigate(changes, { scroll, newStep: !isPreview });
}

function switchQueueOrder() {
  navigate({ queue: state.has("queue") ? null : "newest", "at.desk": null });
}

function jumpInDigest(index) {
  lists.digest.activate(index);
  lists.digest.goTo({ index, offset: 0 });
  lists.digest.element.focus();
}

/** A search is one step of the history, however many keys it takes. */
function searchFor(query) {
  if (!query && !shown.person) {
    clearFilter();
    return;
  }
  const everything = chatNamed(null);
  const looksElsewhere = shown.chat !== everything && parseQuery(query).channels.length > 0;
  const changes = { ...(looksElsewhere ? changesToShow(everything) : NEW_FILTER) };
  if (shown.layout !== "channel" || shown.open) changes.view = viewFor("digest");
  navigate({ ...changes, search: query || null }, { newStep: !state.has("search") });
}

function showHits() {
  const name = shown.query ? "digest" : "channel";
  showView(viewFor(name));
  lists[name].element.focus();
  if (shown[name].length) moveToStart(lists[name]);
}

function switchOrder() {
  const changes = { ...withoutPlaces("found"), order: shown.isRanked ? "time" : null };
  navigate(changes, { scroll: revealSelection });
}

function choosePerson(person) {
  if (shown.person === person) navigate({ ...NEW_FILTER, person: null });
  else navigate({ ...NEW_FILTER, person: person.id, view: viewFor("channel") });
}

/** Go back to where the reader was, or to the message that they chose among the hits. */
function clearFilter() {
  const changes = { ...withoutPlaces("found"), search: null, person: null, order: null };
  navigate(changes, { scroll: revealSelection });
}

function switchTheme() {
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const isDark = (state.get("theme") ?? systemTheme) === "dark";
  navigate({ theme: isDark ? "light" : "dark" }, { newStep: false });
}
