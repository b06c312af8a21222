// The workspace: the JSON from page_data.py, with its positions turned into references.
//
// A *chat* is what the page shows at one time: a channel, or the workspace as a whole.

function loadWorkspace(data) {
  const channels = data.channels.map(loadChannel);
  const items = channels.flatMap((channel) => channel.items);
  items.sort((one, other) => one.doubtful - other.doubtful || other.importance - one.importance);
  const everyMessage = channels.flatMap((channel) => channel.messages);
  everyMessage.forEach((message, number) => {
    message.wording = data.index.wordings[number];
  });
  const firstTimes = channels.map(({ messages }) => messages[0]?.time ?? Infinity);
  return {
    ...data,
    channels,
    items,
    everyMessage, // in the order of their numbers in the index
    firstTime: Math.min(...firstTimes),
    // These are shown for one channel at a time.
    messages: [],
    conversations: [],
    people: [],
  };
}

function loadChannel(data) {
  const channel = { ...data, firstTime: data.messages.time[0], lastTime: data.messages.time.at(-1) };
  channel.conversations = data.colours.map((colour) => ({
    type: "conversation",
    colour: colour === null ? "grey" : `c${colour}`,
    messages: [],
    items: [],
  }));
  channel.messages = loadMessages(data.messages, channel);
  channel.items = data.items.map((item) => loadItem(item, channel.messages));
  for (const positions of data.followUps) {
    const [question, answer] = positions.map((position) => channel.messages[position]);
    question.followUp = { question, answer };
    if (answer) answer.followUp = question.followUp;
  }
  for (const conversation of channel.conversations) {
    conversation.items.sort((one, other) => one.message.position - other.message.position);
  }
  return channel;
}

function loadMessages(fields, channel) {
  const messages = fields.id.map((id, position) => ({
    type: "message",
    id,
    position,
    channel,
    time: fields.time[position],
    author: channel.people[fields.author[position]],
    text: fields.text[position],
    kind: fields.kind[position],
    confidence: fields.confidence[position],
    conversation: channel.conversations[fields.conversation[position]],
    linkEnd: fields.linkEnd[position],
    parent: null,
    item: null, // the item that it belongs to
    settles: null, // an item that quotes it as its outcome
    followUp: null, // a later question of its item that it asks or answers, with the reply
    wording: 0, // a number that its repeats share
    folded: null, // its text as search.js compares it
  }));
  for (const message of messages) {
    message.parent = messages[fields.parent[message.position]] ?? null;
    message.conversation.messages.push(message);
  }
  return messages;
}

/** An item's `message` is the one that opens it. */
function loadItem(fields, messages) {
  const loadExcerpt = ({ message, text }) => ({ message: messages[message], text });
  const item = {
    ...fields,
    type: "item",
    message: messages[fields.opening.message],
    messages: fields.messages.map((position) => messages[position]),
    opening: loadExcerpt(fields.opening),
    outcome: fields.outcome && loadExcerpt(fields.outcome),
  };
  for (const message of item.messages) message.item = item;
  if (item.outcome) item.outcome.message.settles = item;
  item.message.conversation.items.push(item);
  return item;
}

const hasItems = (conversation) => conversation.items.length > 0;

/** The digest, the queue, the header and the list of channels all count these. */
const openQuestionsOf = (chat) => chat.items.filter((item) => item.standing === "unanswered");

/** A message's address on its platform, or null. */
const linkOf = ({ channel, linkEnd }) => (linkEnd === null ? null : channel.linkStart + linkEnd);

/** The channel of that name, or else all that there is. */
function chatNamed(name) {
  const { channels } = workspace;
  if (channels.length === 1) return channels[0];
  return channels.find((channel) => channel.name === name) ?? workspace;
}

const workspace = loadWorkspace(JSON.parse(byId("data").textContent));
