// The chat: the JSON from page_data.py, with its positions turned into references.

function loadChat(data) {
  const conversations = data.colours.map((colour) => ({
    type: "conversation",
    colour: colour === null ? "grey" : `c${colour}`,
    messages: [],
    items: [],
  }));
  const messages = loadMessages(data.messages, data.people, conversations);
  const digest = data.digest.map(({ heading, items }) => ({
    heading,
    items: items.map((item) => loadItem(item, messages)),
  }));
  for (const conversation of conversations) {
    conversation.items.sort((one, other) => one.message.position - other.message.position);
  }
  return {
    dated: data.dated,
    otherMessages: data.otherMessages,
    people: data.people,
    messages,
    conversations,
    digest,
  };
}

function loadMessages(fields, people, conversations) {
  const messages = fields.id.map((id, position) => ({
    type: "message",
    id,
    position,
    time: fields.time[position],
    author: people[fields.author[position]],
    text: fields.text[position],
    kind: fields.kind[position],
    confidence: fields.confidence[position],
    conversation: conversations[fields.conversation[position]],
    parent: null,
    item: null, // the item that it belongs to
    settles: null, // an item that quotes it as its outcome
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

const chat = loadChat(JSON.parse(byId("data").textContent));
