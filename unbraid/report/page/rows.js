// The rows of the channel, of the untangled conversations and of the open questions.

const LONG_CONVERSATION = 10; // Past this many messages, its outcome is worth repeating above them.
const STYLED = /(```[^]*?```|`[^`\n]+`|(?<!\S)@[\p{L}\p{N}_.-]*[\p{L}\p{N}_])/u;

/** Text, with the words searched for marked. */
function marked(text) {
  if (!state.terms.length) return [text];
  const terms = state.terms.map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  return text
    .split(new RegExp(`(${terms.join("|")})`, "i"))
    .map((part, at) => (at % 2 ? html("mark", "", part) : part));
}

/** Text with every character kept, and its code and mentions set apart. */
function prose(className, text) {
  const parts = text.split(STYLED).map((part, at) => {
    if (at % 2 === 0) return marked(part);
    if (part[0] === "@") return html("span", "mention", marked(part));
    const ticks = part.startsWith("```") ? "```" : "`";
    const code = [html("i", "", ticks), ...marked(part.slice(ticks.length, -ticks.length)), html("i", "", ticks)];
    return html("code", part.includes("\n") ? "block" : "", code);
  });
  const element = html("div", className, parts.flat());
  element.dir = "auto";
  return element;
}

const nameOf = (person) => html("bdi", "name", marked(chat.people[person]));
const startsDay = (message, before) => !before || dayNumber(before.time) !== dayNumber(message.time);

function messageBody(message, withDay) {
  const { parent, author, time } = message;
  if (message.kind === "notice") {
    const named = message.text.startsWith("@") ? "" : `${chat.people[author]} `;
    return html("div", "body notice", prose("text", named + message.text));
  }
  const evident =
    !parent || parent.author === author || message.text.replace(/^@/, "").startsWith(chat.people[parent.author]);
  return html(
    "div",
    "body",
    html(
      "div",
      "meta",
      nameOf(author),
      message.kind === "bot" && html("span", "tag", "bot"),
      !evident && html("span", "to", "→ ", html("bdi", "", chat.people[parent.author])),
      html("time", "", withDay ? `${dayOf(time)}, ${clockOf(time)}` : clockOf(time)),
    ),
    message.text ? prose("text", message.text) : html("div", "text notice", "No text"),
  );
}

function channelRow(message, before) {
  const { conversation } = message;
  const body = messageBody(message, false);
  if (message.kind !== "notice") body.title = `${Math.round(message.confidence * 100)}% sure of its conversation`;
  const day = startsDay(message, before) && (chat.dated || before) && html("div", "day", dayOf(message.time));
  const chosen = state.isolated === conversation ? "chosen" : "";
  return html("div", `message ${colourOf(conversation)} ${fadeOf(conversation)} ${chosen}`, day, body);
}

function byline(conversation) {
  const { people, messages } = conversation;
  const names = people
    .slice(0, 3)
    .map((person) => chat.people[person])
    .join(", ");
  const began = `${chat.dated ? `${dayOf(messages[0].time)}, ` : ""}${clockOf(messages[0].time)}`;
  return `${names}${people.length > 3 ? ` +${people.length - 3}` : ""} · ${counted(messages.length, "message")} · ${began}`;
}

const quote = (label, { author, text }) =>
  html("div", "quote", html("div", "meta", label, nameOf(author)), prose("text", text));

function summaryRow({ conversation, closes }) {
  const row = html("div", `card head ${colourOf(conversation)} ${closes ? "last" : ""}`);
  if (!isListed(conversation)) {
    row.append(html("div", "body", html("div", "title", "Greetings and chatter")));
    return row;
  }
  const { title, status, label, opening, outcome } = conversation;
  const body = html(
    "div",
    "body",
    html("span", `status ${status}`, label),
    prose("title", title),
    html("div", "byline", byline(conversation)),
    closes && opening.text.length > title.length + 20 && quote("Opened by ", opening),
    outcome &&
      (closes || conversation.messages.length > LONG_CONVERSATION) &&
      quote(status === "discussion" ? "Outcome from " : "Answer from ", outcome),
  );
  row.append(body);
  return row;
}

function untangledRow(item) {
  if (!item.message) return summaryRow(item);
  const { message, before, closes } = item;
  const withDay = chat.dated && startsDay(message, before);
  return html("div", `card ${colourOf(message.conversation)} ${closes ? "last" : ""}`, messageBody(message, withDay));
}

function questionRow(conversation) {
  const { time } = conversation.messages[0];
  const when = html("time", "", `${chat.dated ? `${dayOf(time)}, ` : ""}${clockOf(time)}`);
  const body = html(
    "div",
    "body",
    prose("text", conversation.title),
    html("div", "meta", nameOf(conversation.opening.author), when),
  );
  return html("div", `question ${colourOf(conversation)} ${fadeOf(conversation)}`, body);
}
