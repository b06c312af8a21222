// What the reader can do. Each action changes the state, and is one step of the browser's history.

const NO_SELECTION = { message: null, open: null, ...withoutPlaces("open") };
const NEW_FILTER = { ...NO_SELECTION, ...withoutPlaces("found") };

/** Whether the screen is small, and shows one panel at a time. */
const showsOnePanel = () => isVisible(document.querySelector("nav"));

function rememberPlaces() {
  for (const name of VIEWS) {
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

function revealSelection() {
  for (const name of VIEWS) lists[name].reveal(lists[name].active);
}

/** The view to go to. A large screen keeps the people open beside it. */
function viewFor(name) {
  return shown.view === "people" && !showsOnePanel() ? "people" : name;
}

function showView(name) {
  navigate({ view: name });
}

/** Show a message's conversation alone, and bring every other panel to that message. */
function openConversation(message) {
  const isAlreadyOpen = shown.open === message.conversation;
  const changes = {
    view: viewFor("untangled"),
    message: message.id,
    open: shown.open && shown.view === "untangled" ? state.get("open") : shown.view,
    ...(isAlreadyOpen ? {} : withoutPlaces("open")),
  };
  navigate(changes, { scroll: revealSelection });
}

function closeConversation() {
  const view = shown.view === "untangled" ? viewNamed(state.get("open")) : shown.view;
  const changes = { view, open: null, ...withoutPlaces("open") };
  navigate(changes, { scroll: revealSelection });
}

/** Bring the channel, the lanes and the conversations to a message's time. */
function goToTimeOf(message) {
  if (!message) return;
  const changes = { ...NO_SELECTION, view: viewFor("channel"), message: message.id };
  if (shown.isRanked) changes.order = "time";
  const scroll = () => {
    const hasBegun = (conversation) => conversation.messages[0].time <= message.time;
    const lane = Math.max(0, shown.timeline.findLastIndex(hasBegun));
    const card = hasItems(message.conversation) ? message : shown.timeline[lane];
    lists.timeline.goTo({ index: lane, offset: 0 });
    lists.untangled.reveal(shown.untangled.indexOf(card));
    lists.channel.goTo({ index: lists.channel.active, offset: 0 });
  };
  navigate(changes, { scroll });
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
  navigate({ ...NEW_FILTER, search: query || null }, { newStep: !state.has("search") });
}

function showHits() {
  showView(viewFor("channel"));
  lists.channel.element.focus();
  if (shown.channel.length) moveToStart(lists.channel);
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
