// The digest's rows: a heading for each group of items, and the items.

// On paper, an opening is quoted under its title if it says this many characters more.
const MORE_THAN_TITLE = 40;

function digestRow(entry) {
  return entry.type === "item" ? itemRow(entry) : groupRow(entry);
}

function groupRow({ heading, size }) {
  return html("div", "group", html("h3", "", heading, html("span", "", formatNumber(size))));
}

function statusTag(item) {
  return html("span", classes("status", item.doubtful ? "doubtful" : item.standing), item.label);
}

function itemRow(item) {
  const { message, title, opening, outcome, gist } = item;
  const facts = `${counted(item.messages.length, "message")} · ${dayAndClockOf(message.time)}`;
  const quotesOpening = opening.text.length > title.length + MORE_THAN_TITLE;
  const body = html(
    "div",
    "body",
    prose("title", title),
    html("div", "byline", statusTag(item), nameOf(message.author), html("span", "", facts)),
    quotesOpening && html("div", "quote opening", prose("text", opening.text)),
    outcome && outcomeQuote(item),
    gist && html("div", "quote", html("div", "meta", gist.label), prose("text", gist.text)),
  );
  const isChosen = shown.open && shown.message.item === item;
  return html("div", classes("item", message.conversation.colour, isChosen && "chosen"), body);
}

function outcomeQuote({ outcome, outcomeLabel }) {
  const source = html("div", "meta", `${outcomeLabel} from`, nameOf(outcome.message.author));
  return html("div", "quote", source, prose("text", outcome.text));
}

/** A button for each group, which jumps to it. */
function groupButtons(entries, jumpTo) {
  const groups = entries.filter((entry) => entry.type === "group");
  if (groups.length < 2) return [];
  return groups.map((group) => {
    const button = html("button", "", group.heading);
    button.addEventListener("click", () => jumpTo(entries.indexOf(group)));
    return button;
  });
}
