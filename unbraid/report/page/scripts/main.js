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
  if (entry.type !== "group") openConversation(placeOf(entry), "digest");
}

function chooseInQueue(entry) {
  if (entry.type === "item") openConversation(entry.message, "desk");
}

function chooseInCard(entry, event) {
  const message = entry.type === "conversation" ? entry.messages[0] : entry;
  if (!shown.open) openConversation(message, "untangled");
  else moveWithin(event.target.closest(".parent") ? message.parent : message);
}

function chooseLane({ messages }, event) {
  const isOnTrack = event.target.closest(".track") !== null;
  const scale = lanesScale(lists.timeline);
  openConversation(isOnTrack ? scale.messageUnder(event, messages) : messages[0], "timeline");
}

function addLists() {
  addList("digest", { rowHeight: 110, buildRow: digestRow, onChoose: chooseInDigest });
  addList("desk", { rowHeight: 62, buildRow: queueRow, onChoose: chooseInQueue });
  addList("channels", { rowHeight: 28, buildRow: channelsRow, onChoose: showChat });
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
    onChoose: (message) => openConversation(message, "channel"),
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
}

/** A day that is typed is not whole until Enter, so until then the field stays in view. */
function connectDayPicker() {
  const field = byId("day");
  const go = (options) => {
    if (field.value) goToTimeOf(firstMessageFrom(shown.byTime, field.valueAsNumber / 1000), options);
  };
  for (const type of ["pointerdown", "blur"]) {
    field.addEventListener(type, () => {
      isTypingDay = false;
    });
  }
  field.addEventListener("keydown", (event) => {
    isTypingDay = true;
    if (event.key !== "Enter") return;
    event.preventDefault();
    go();
  });
  field.addEventListener("change", () => {
    // The field has no `min` or `max`: with them, Chromium misreads the digits that are typed.
    const { firstTime, lastTime } = shown.chat;
    const isInChat = field.value >= isoDay(firstTime) && field.value <= isoDay(lastTime);
    if (isInChat || !isTypingDay) go({ isPreview: isTypingDay });
  });
}

function connectControls() {
  byId("picker").addEventListener("change", ({ target }) => showChat(chatNamed(target.value)));
  byId("open-home").addEventListener("click", () => showPage("digest"));
  byId("open-desk").addEventListener("click", () => showPage("desk"));
  byId("queue-order").addEventListener("click", switchQueueOrder);
  byId("in-context").addEventListener("click", showInChannel);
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
  // The theme is the reader's choice, and no step of the history.
  const theme = state.get("theme");
  readState();
  if (theme) changeState({ theme });
  writeState({ newStep: false });
  render();
  // A link that was written by hand may name a message, and no view or place.
  if (!state.has("view")) revealSelection();
}

addLists();
connectControls();
connectTimeline();
connectDayPicker();
fillPicker();
new ResizeObserver(drawCharts).observe(byId("stats"));
addEventListener("popstate", showAddress);
addEventListener("beforeprint", fillPaper);
addEventListener("afterprint", emptyPaper);
showAddress();
