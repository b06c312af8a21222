// What the state means: the entries of each list, and what is selected.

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
const filteredContents = rememberLast((query, person, isByTime) => {
  const terms = parseQuery(query);
  const isFiltered = terms.length > 0 || person !== null;
  const isRanked = terms.length > 0 && !isByTime;
  const theirs = person ? chat.messages.filter(({ author }) => author === person) : chat.messages;
  const hits = terms.length ? search(theirs, terms) : null;
  const byTime = hits ? hits.map((hit) => hit.message) : theirs;
  const channel = isRanked ? ranked(hits) : byTime;

  const found = new Set(channel.map((message) => message.conversation));
  const lanes = chat.conversations.filter((one) => found.has(one) && hasItems(one));
  const conversations = isRanked ? [...found].filter(hasItems) : lanes;
  return {
    terms,
    person,
    isFiltered,
    isRanked,
    byTime,
    channel,
    timeline: lanes,
    digest: digestEntries(channel, isRanked),
    untangled: cardEntries(conversations, byTime),
  };
});

/** The items that hold one of the messages, under their headings. */
function digestEntries(messages, isRanked) {
  const found = new Set();
  for (const { item, settles } of messages) found.add(item).add(settles);
  const entries = [];
  for (const group of chat.digest) {
    const [order, allowed] = isRanked ? [[...found], new Set(group.items)] : [group.items, found];
    const items = order.filter((item) => allowed.has(item));
    if (items.length) entries.push({ type: "group", heading: group.heading, size: items.length });
    for (const item of items) entries.push(item);
  }
  return entries;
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

/** Everything that the panels draw. An id that is not in this chat selects nothing. */
function contentsOfState() {
  const withId = (things, key) => things.find(({ id }) => id === state.get(key)) ?? null;
  const person = state.has("person") ? withId(chat.people, "person") : null;
  const message = state.has("message") ? withId(chat.messages, "message") : null;
  const open = message && state.has("open") ? message.conversation : null;
  const view = viewNamed(state.get("view"));
  const filtered = filteredContents(state.get("search") ?? "", person, state.has("order"));
  return {
    ...filtered,
    view,
    message,
    open,
    untangled: open ? openCard(open) : filtered.untangled,
    people: view === "people" ? rankingOf(open ? open.messages : chat.messages) : [],
  };
}

/** What is on the screen now. `render` sets it. */
let shown = null;
