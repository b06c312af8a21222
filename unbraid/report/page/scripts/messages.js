// The rows of the channel as it happened, and of its untangled conversations.

const NAMES_SHOWN = 3;
const PARENT_LENGTH = 200; // more than fits on the one line that it gets

const isSameDay = (one, other) => dayNumber(one.time) === dayNumber(other.time);

/** A conversation's colour, or the dimmed look while another is open. */
function lookOf(conversation) {
  if (!shown.open) return conversation.colour;
  return shown.open === conversation ? `${conversation.colour} chosen` : "dimmed";
}

function channelRow(message, index, entries) {
  const before = entries[index - 1];
  const startsDay = before ? !isSameDay(before, message) : workspace.dated;
  const day = startsDay && !shown.isRanked && html("div", "day", dayOf(message.time));
  const body = messageBody(message, { withDay: shown.isRanked || message === shown.spot });
  if (message.kind !== "notice") {
    body.title = `${Math.round(message.confidence * 100)}% sure of its conversation`;
  }
  return html("div", `message ${lookOf(message.conversation)}`, day, body);
}

/** A slice of a conversation's card: its head, or one of its messages. */
function untangledRow(entry, index, entries) {
  if (entry.type === "conversation") return cardHead(entry);
  const before = entries[index - 1];
  const followsOn = before.type === "message" && isSameDay(before, entry);
  const datedByHead = before.type === "conversation" && hasItems(before);
  const isJumpedTo = shown.open && entry === shown.spot && !datedByHead;
  const withDay = isJumpedTo || (!followsOn && !datedByHead);
  const body = messageBody(entry, { withDay, inCard: true });
  const isLast = entries[index + 1]?.type !== "message";
  return html("div", classes("card", entry.conversation.colour, isLast && "last"), body);
}

function cardHead(conversation) {
  const [item] = conversation.items;
  const lines = item
    ? [statusTag(item), prose("title", item.title), conversationByline(conversation)]
    : [html("div", "title", workspace.otherMessages)];
  return html("div", `card head ${conversation.colour}`, html("div", "body", lines));
}

function conversationByline({ messages, items }) {
  const people = [...new Set(messages.map((message) => message.author))];
  const names = people.slice(0, NAMES_SHOWN).flatMap((person) => [", ", nameOf(person, "")]);
  return html(
    "div",
    "byline",
    names.slice(1),
    people.length > NAMES_SHOWN && ` +${people.length - NAMES_SHOWN}`,
    ` · ${counted(messages.length, "message")}`,
    items.length > 1 && ` · ${counted(items.length, "item")}`,
    ` · ${dayAndClockOf(messages[0].time)}`,
  );
}

function messageBody(message, { withDay, inCard = false }) {
  if (message.kind === "notice") return noticeBody(message);
  const { author, parent, text } = message;
  const quotesParent = inCard && shown.open && parent;
  const meta = html(
    "div",
    "meta",
    nameOf(author),
    message.kind === "bot" && html("span", "tag", "bot"),
    !quotesParent && addressee(message),
    inCard && roleTags(message),
    timeOf(message, withDay ? dayAndClockOf : clockOf),
  );
  const words = text ? prose("text", text) : html("div", "text notice", "No text");
  return html("div", "body", quotesParent && parentLine(parent), meta, words);
}

function noticeBody({ author, text }) {
  const words = prose("text", text);
  words.dir = "ltr";
  if (!text.startsWith("@")) words.prepend(nameOf(author, ""), " ");
  return html("div", "body notice", words);
}

/** Whom a message answers, unless that is its own author or it starts by naming them. */
function addressee({ author, parent, text }) {
  if (!parent || parent.author === author) return null;
  if (text.replace(/^@/, "").startsWith(parent.author.name)) return null;
  return html("span", "to", "→ ", nameOf(parent.author, ""));
}

/** Tags for a message that opens a later item of its conversation, or that settles an item. */
function roleTags(message) {
  const { item, settles, conversation } = message;
  const opensLaterItem = item?.message === message && item !== conversation.items[0];
  const tags = [];
  if (opensLaterItem) tags.push(statusTag(item));
  if (settles) tags.push(html("span", "tag", settles.outcomeLabel));
  return tags;
}

function parentLine(parent) {
  const words = html("bdi", "", parent.text.slice(0, PARENT_LENGTH) || "No text");
  const line = html("div", "parent", html("bdi", "who", parent.author.name), " ", words);
  line.title = "The message that this one answers";
  return line;
}
