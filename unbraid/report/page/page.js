// What the reader's choices do to the five panels.

const listed = chat.conversations.filter(isListed);
let matching = chat.messages;

const tangled = new List($("tangled"), {
  rowHeight: 56,
  row: (message, index) => channelRow(message, tangled.items[index - 1]),
  choose: (message) => isolate(message.conversation, message),
  drawn: () => drawArcs(tangled),
});
const untangled = new List($("untangled"), {
  rowHeight: 64,
  row: untangledRow,
  choose: ({ conversation, message }) => isolate(message?.conversation ?? conversation, message),
});
const timeline = new List($("timeline"), {
  rowHeight: 22,
  row: laneRow,
  choose: isolate,
  drawn: () => drawLanes(timeline),
});
const questions = new List($("questions"), { rowHeight: 62, row: questionRow, choose: isolate });

function isFiltered() {
  return state.terms.length > 0 || state.person !== null;
}

function matches(message) {
  if (state.person !== null && message.author !== state.person) return false;
  message.folded ??= `${chat.people[message.author]}\n${message.text}`.toLowerCase();
  return state.terms.every((term) => message.folded.includes(term));
}

/** Show what the search and the chosen person leave, in every panel. */
function filter() {
  state.isolated = null;
  matching = isFiltered() ? chat.messages.filter(matches) : chat.messages;
  const found = new Set(matching.map((message) => message.conversation));
  const conversations = listed.filter((conversation) => found.has(conversation));
  const whose = state.person === null ? "" : ` from ${chat.people[state.person]}`;
  $("found").textContent = isFiltered() ? counted(matching.length, "message") + whose : "Choose a message to follow it";
  $("unfilter").hidden = !isFiltered();
  tangled.show(matching, nothing("messages"));
  timeline.show(conversations, nothing("conversations"));
  questions.show(conversations.filter(({ status }) => status === "unanswered").reverse(), nothing("open questions"));
  showConversations();
}

function nothing(things) {
  return isFiltered() ? `No ${things} match.` : `No ${things}.`;
}

function card(conversation, messages) {
  const rows = messages.map((message, at) => ({
    message,
    before: messages[at - 1] ?? message,
    closes: at === messages.length - 1,
  }));
  return [{ conversation, closes: !messages.length }].concat(rows);
}

function cards() {
  if (state.isolated) return card(state.isolated, state.isolated.messages);
  if (state.brief)
    return [...timeline.items]
      .sort((one, other) => other.importance - one.importance)
      .flatMap((each) => card(each, []));
  const chatter = matching.filter((message) => !isListed(message.conversation) && message.kind !== "notice");
  const whole = timeline.items.flatMap((conversation) => card(conversation, conversation.messages));
  return chatter.length ? whole.concat(card(chatter[0].conversation, chatter)) : whole;
}

function showConversations() {
  untangled.show(cards(), nothing("conversations"));
  $("all").hidden = !state.isolated;
  $("detail").hidden = Boolean(state.isolated);
  $("whole").setAttribute("aria-pressed", !state.brief);
  $("brief").setAttribute("aria-pressed", state.brief);
  drawGraph(state.isolated ? (state.isolated.ties ?? []) : chat.ties, choosePerson);
}

/** Show one conversation alone, and bring every other panel to it. */
function isolate(conversation, message) {
  if (state.isolated !== conversation) {
    state.isolated = conversation;
    showConversations();
    for (const list of [tangled, timeline, questions]) list.repaint();
  }
  const target = message ?? matching.find((each) => each.conversation === conversation);
  tangled.goTo(matching.indexOf(target), 0.15);
  if (message)
    untangled.goTo(
      untangled.items.findIndex((item) => item.message === message),
      0.3,
    );
  timeline.goTo(timeline.items.indexOf(conversation), 0.3);
  questions.goTo(questions.items.indexOf(conversation));
  view("untangled");
}

function showAll() {
  const conversation = state.isolated;
  state.isolated = null;
  showConversations();
  for (const list of [tangled, timeline, questions]) list.repaint();
  untangled.goTo(
    untangled.items.findIndex((item) => item.conversation === conversation),
    0,
  );
}

function choosePerson(person) {
  state.person = state.person === person ? null : person;
  filter();
  $("graph").querySelector(`[data-person="${person}"]`)?.focus();
  if (state.person !== null) view("tangled");
}

function unfilter() {
  Object.assign(state, { terms: [], person: null });
  $("search").value = "";
  filter();
}

/** A narrow screen shows one panel at a time. Focus follows, if its panel was hidden. */
function view(name) {
  const focused = document.activeElement;
  document.body.dataset.view = name;
  for (const button of document.querySelectorAll("nav button"))
    button.setAttribute("aria-pressed", button.dataset.view === name);
  if (!focused.getClientRects().length) $(name)?.focus();
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

$("search").addEventListener("input", () => {
  state.terms = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  filter();
});
$("search").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !matching.length) return;
  view("tangled");
  $("tangled").focus();
  tangled.goTo(0);
});
for (const id of ["whole", "brief"]) {
  $(id).addEventListener("click", () => {
    state.brief = id === "brief";
    showConversations();
  });
}
for (const [id, action, next] of [
  ["all", showAll, "untangled"],
  ["unfilter", unfilter, "tangled"],
]) {
  $(id).addEventListener("click", () => {
    action();
    $(next).focus();
  });
}
$("theme").addEventListener("click", switchTheme);
for (const button of document.querySelectorAll("nav button"))
  button.addEventListener("click", () => view(button.dataset.view));
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== $("search")) $("search").focus();
  else if (event.key === "Escape" && state.isolated) showAll();
  else if (event.key === "Escape" && isFiltered()) unfilter();
  else return;
  event.preventDefault();
});

filter();
view("untangled");
