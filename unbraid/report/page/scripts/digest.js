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
    outcome && outcomeQuote(item),
    gist && html("div", "quote", html("div", "meta", gist.label), prose("text", gist.text)),
  );
  const isChosen = shown.open && shown.message.item === item;
  return html("div", classes("item", message.conversation.colour, isChosen && "chosen"), body);
}

function byline(message, tag, facts) {
  const when = html("span", "", facts, timeOf(message, dayAndClockOf));
  return html("div", "byline", tag, channelTag(message), nameOf(message.author), when);
}

/** An item, with the words that match unless it shows them anyway; or a message in no item. */
function hitRow({ item, message, repeats }) {
  const row = item ? itemRow(item) : html("div", "item grey", html("div", "body"));
  const shownText = item ? `${item.title}\n${item.outcome?.text ?? ""}` : "";
  const snippet = snippetOf(message.text);
  if (!item) row.firstChild.append(prose("text", snippet), byline(message));
  else if (markedWords(snippet) > markedWords(shownText)) {
    const source = html("div", "meta", nameOf(message.author), "wrote");
    row.firstChild.append(html("div", "quote", source, prose("text", snippet)));
  }
  if (repeats) row.firstChild.append(html("div", "byline", `And ${formatNumber(repeats)} like it`));
  return row;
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
