// What the state means: the entries of each list, and what is selected.

const DESK_VIEWS = ["desk", "stats"];
const WORKSPACE_VIEWS = ["digest", "channels", ...DESK_VIEWS];
const CHANNEL_VIEWS = ["digest", "untangled", "channel", "timeline", "people", ...DESK_VIEWS];

/** Remember a function's last result, which spares a long chat being filtered at each click. */
function rememberLast(compute) {
  let last = null;
  return (...inputs) => {
    const isSame = last && inputs.every((input, index) => input === last.inputs[index]);
    if (!isSame) last = { inputs, result: compute(...inputs) };
    return last.result;
  };
}

/** The entries that a search and a person leave. */
const filteredContents = rememberLast((chat, typed, person, isByTime) => {
  const query = typed.trim() ? parseQuery(typed) : null;
  const hits = query && search(query, chat, person);
  const isRanked = query !== null && query.lookups.length > 0 && !isByTime;
  const theirs = person ? chat.messages.filter(({ author }) => author === person) : chat.messages;
  const matches = hits && new Set(chat === workspace ? [] : hits.flatMap(matchesBestFirst));
  const byTime = matches ? theirs.filter((message) => matches.has(message)) : theirs;
  const channel = isRanked ? [...matches] : byTime;

  const found = new Set(channel.map((message) => message.conversation));
  const lanes = chat.conversations.filter((one) => found.has(one) && hasItems(one));
  const conversations = isRanked ? [...found].filter(hasItems) : lanes;
  return {
    query,
    person,
    isFiltered: query !== null || person !== null,
    isRanked,
    byTime,
    channel,
    timeline: lanes,
    digest: hits ?? digestEntries(person ? itemsHolding(theirs, chat) : chat.items),
    untangled: cardEntries(conversations, byTime),
  };
});

const matchesBestFirst = (hit) => [hit.message, ...hit.matches];

function itemsHolding(messages, chat) {
  const found = new Set();
  for (const { item, settles } of messages) found.add(item).add(settles);
  return chat.items.filter((item) => found.has(item));
}

function digestEntries(items) {
  const under = (heading) => items.filter((item) => item.heading === heading);
  return workspace.digestHeadings.flatMap((heading) => withHeading(heading, under(heading)));
}

function withHeading(heading, items) {
  return items.length ? [{ type: "group", heading, size: items.length }, ...items] : [];
}

/** Each conversation and its messages; then, as one card, the messages that are in none of them. */
function cardEntries(conversations, messages) {
  const entries = [];
  for (const conversation of conversations) {
    entries.push(conversation);
    for (const message of conversation.messages) entries.push(message);
  }
  const others = messages.filter((one) => !hasItems(one.conversation) && one.kind !== "notice");
  if (!others.length) return entries;
  return entries.concat([others[0].conversation], others);
}

const openCard = rememberLast((conversation) => [conversation, ...conversation.messages]);
const rankingOf = rememberLast(countReplies);
const queueOf = rememberLast(queueEntries);

/** The one whose id the state holds under a key. An id that is not there selects nothing. */
function withId(things, key) {
  const wanted = state.get(key);
  return wanted === null ? null : (things.find(({ id }) => id === wanted) ?? null);
}

function viewOf(chat, open) {
  const view = state.get("view");
  const views = chat === workspace ? WORKSPACE_VIEWS : CHANNEL_VIEWS;
  return views.includes(view) || (open && view === "untangled") ? view : "digest";
}

/** Which panels a large screen shows. A conversation opens among those that led to it. */
function layoutOf(chat, view, open) {
  if (DESK_VIEWS.includes(open && view === "untangled" ? state.get("open") : view)) return "desk";
  return chat === workspace ? "workspace" : "channel";
}

/** Everything that the panels draw. */
function contentsOfState() {
  const chat = chatNamed(state.get("channel"));
  const person = withId(chat.people, "person");
  const message = withId(chatNamed(state.get("of") ?? state.get("channel")).messages, "message");
  const open = message && state.has("open") ? message.conversation : null;
  const view = viewOf(chat, open);
  const filtered = filteredContents(chat, state.get("search") ?? "", person, state.has("order"));
  return {
    ...filtered,
    chat,
    view,
    layout: layoutOf(chat, view, open),
    message,
    open,
    from: LISTS.find((name) => name === state.get("from")),
    spot: (open && withId(open.messages, "spot")) || message,
    untangled: open ? openCard(open) : filtered.untangled,
    people: view === "people" ? rankingOf(open ? open.messages : chat.messages) : [],
    desk: queueOf(chat, state.has("queue")),
    channels: busiestFirst,
  };
}

/** What is on the screen now. `render` sets it. */
let shown = null;
