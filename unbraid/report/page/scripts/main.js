// Connects the page's controls to the actions, and starts it.

// Browsers limit how often a page may rewrite its address, so a scroll is saved once it pauses.
const SAVE_DELAY = 200;
let saveTimer = 0;

function addList(name, { onDrawn = () => {}, ...options }) {
  const list = new List(byId(name), {
    ...options,
    onDrawn: () => {
      onDrawn(list);
      clearTimeout(saveTimer);
      saveTimer = setTimeout(savePlaces, SAVE_DELAY);
    },
  });
  list.element.addEventListener("keydown", (event) => handleListKey(list, event));
  lists[name] = list;
}

function chooseInDigest(entry) {
  if (entry.type === "item") openConversation(entry.message);
}

function chooseInCard(entry, event) {
  if (entry.type === "conversation") openConversation(entry.messages[0]);
  else openConversation(event.target.closest(".parent") ? entry.parent : entry);
}

function chooseLane({ messages }, event) {
  const isOnTrack = event.target.closest(".track") !== null;
  const scale = lanesScale(lists.timeline);
  openConversation(isOnTrack ? scale.messageUnder(event, messages) : messages[0]);
}

function addLists() {
  addList("digest", { rowHeight: 110, buildRow: digestRow, onChoose: chooseInDigest });
  addList("untangled", { rowHeight: 56, buildRow: untangledRow, onChoose: chooseInCard });
  addList("timeline", {
    rowHeight: 22,
    buildRow: laneRow,
    onChoose: chooseLane,
    onDrawn: drawLanes,
  });
  addList("channel", {
    rowHeight: 64,
    buildRow: channelRow,
    onChoose: openConversation,
    onDrawn: (list) => {
      drawArcs(list);
      markTime(messageAtTop());
    },
  });
  addList("people", {
    rowHeight: 28,
    buildRow: rankingRow,
    onChoose: (tally) => choosePerson(tally.person),
  });
}

function connectTimeline() {
  const overview = byId("overview");
  limitToChat();
  new ResizeObserver(drawOverview).observe(overview);
  overview.addEventListener("click", (event) => {
    goToTimeOf(overviewScale().messageUnder(event, shown.byTime));
  });
  overview.addEventListener("pointermove", (event) => {
    overview.title = dayAndClockOf(overviewScale().timeUnder(event));
  });
  overview.addEventListener("keydown", (event) => {
    const direction = { ArrowLeft: UP, ArrowRight: DOWN }[event.key];
    if (!direction || hasModifier(event) || !messageAtTop()) return;
    goToTimeOf(messageOnAdjacentDay(messageAtTop(), direction));
  });
  byId("lanes-axis").addEventListener("click", (event) => {
    if (!shown.timeline.length) return;
    goToTimeOf(lanesScale(lists.timeline).messageUnder(event, shown.byTime));
  });
  byId("day").addEventListener("change", ({ target }) => {
    if (!target.value || !target.validity.valid) return;
    goToTimeOf(firstMessageFrom(shown.byTime, target.valueAsNumber / 1000));
  });
}

function connectControls() {
  byId("search").addEventListener("focus", () => prepareSearch(), { once: true });
  byId("search").addEventListener("input", ({ target }) => searchFor(target.value));
  byId("found").addEventListener("click", showHits);
  byId("clear").addEventListener("click", clearFilter);
  byId("order").addEventListener("click", switchOrder);
  byId("back").addEventListener("click", closeConversation);
  byId("theme").addEventListener("click", switchTheme);
  for (const button of document.querySelectorAll("button[data-view]")) {
    button.addEventListener("click", () => showView(button.dataset.view));
  }
  document.addEventListener("keydown", handlePageKey);
}

function handlePageKey(event) {
  if (isComposing(event) || hasModifier(event)) return;
  const isInSearch = event.target === byId("search");
  if (event.key === "/" && !isInSearch) byId("search").focus();
  else if (event.key === "Enter" && isInSearch) showHits();
  else if (event.key === "Escape" && shown.open) closeConversation();
  else if (event.key === "Escape" && shown.isFiltered) clearFilter();
  else return;
  event.preventDefault();
}

function showAddress() {
  readState();
  render();
  // A link that was written by hand may name a message, and no view or place.
  if (!state.has("view")) revealSelection();
}

addLists();
connectControls();
connectTimeline();
connectDesk();
addEventListener("popstate", showAddress);
addEventListener("beforeprint", fillPaper);
addEventListener("afterprint", emptyPaper);
showAddress();
