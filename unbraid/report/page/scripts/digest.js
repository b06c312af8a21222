// The digest's rows: a heading for each group of items, and the items.

// On paper, an opening is quoted under its title if it says this many characters more.
const MORE_THAN_TITLE = 40;
const SNIPPET_LEAD = 60; // characters that are shown before a hit's first matching word
const SNIPPET_LENGTH = 400;

function digestRow(entry) {
  if (entry.type === "hit") return hitRow(entry);
  return entry.type === "item" ? itemRow(entry) : groupRow(entry);
}

function groupRow({ heading, size }) {
  return html("div", "group", html("h3", "", heading, html("span", "", formatNumber(size))));
}

function statusTag(item) {
  return html("span", classes("status", item.doubtful ? "doubtful" : item.standing), item.label);
}

function itemRow(item) {
  const { message, title, opening, outcome, gist, unquotedAnswer } = item;
  const size = unquotedAnswer ?? counted(item.messages.length, "message");
  const quotesOpening = opening.text.length > title.length + MORE_THAN_TITLE;
  const body = html(
    "div",
    "body",
    prose("title", title),
    byline(message, statusTag(item), `${size} · `),
    quotesOpening && html("div", "quote opening", prose("text", opening.text)),
    outcome && quotation(`${item.outcomeLabel} from`, outcome.message, outcome.text),
    gist && html("div", "quote", html("div", "meta", gist.label), prose("text", gist.text)),
  );
  const isChosen = shown.open && shown.message.item?.message === message;
  return html("div", classes("item", message.conversation.colour, isChosen && "chosen"), body);
}

function byline(message, tag, facts) {
  const when = html("span", "", facts, timeOf(message, dayAndClockOf));
  return html("div", "byline", tag, channelTag(message), nameOf(message.author), when);
}

/** An item, with the words that match unless it shows them anyway; or a message in no item. */
function hitRow({ item, message, repeats }) {
  const { question, answer } = message.followUp ?? {};
  const shownItem = question ? { ...item, outcome: null, gist: null } : item;
  const row = item ? itemRow(shownItem) : html("div", "item grey", html("div", "body"));
  const shownText = item ? `${item.title}\n${item.outcome?.text ?? ""}` : "";
  const snippet = snippetOf(message.text);
  const add = (...parts) => row.firstChild.append(...parts);
  if (!item) add(prose("text", snippet), byline(message));
  else if (question) add(quotation("Later in it,", question));
  else if (markedWords(snippet) > markedWords(shownText)) add(quotation("From", message));
  if (answer) add(quotation("Reply from", answer));
  if (repeats) add(html("div", "byline", `And ${formatNumber(repeats)} like it`));
  return row;
}

function quotation(lead, message, text = snippetOf(message.text)) {
  return html("div", "quote", html("div", "meta", lead, nameOf(message.author)), prose("text", text));
}

/** How many different words of a text the search marks. */
function markedWords(text) {
  return new Set(searchRanges(text).map((range) => fold(text.slice(...range)))).size;
}

function snippetOf(text) {
  const [[firstMatch] = [0]] = searchRanges(text);
  const lead = firstMatch - SNIPPET_LEAD;
  const start = lead > 0 ? Math.min(firstMatch, text.indexOf(" ", lead) + 1 || lead) : 0;
  const stop = start + SNIPPET_LENGTH;
  const words = text.slice(start, stop).toWellFormed().replace(/\s+/g, " ");
  return `${start > 0 ? "… " : ""}${words}${stop < text.length ? " …" : ""}`;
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
