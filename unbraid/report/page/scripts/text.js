// People's names and words as elements. They keep every character, and never become markup.

const CODE_OR_MENTION = /(```[^]*?```|`[^`\n]+`|(?<!\S)@[\p{L}\p{N}_.-]*[\p{L}\p{N}_])/u;

/** The nodes for `text.slice(start, stop)`, with a mark around what lies in `ranges`. */
function markedSlice(text, start, stop, ranges) {
  const nodes = [];
  let done = start;
  for (const range of ranges) {
    const from = Math.max(done, range[0]);
    const to = Math.min(stop, range[1]);
    if (from >= to) continue;
    nodes.push(text.slice(done, from), html("mark", "", text.slice(from, to)));
    done = to;
  }
  nodes.push(text.slice(done, stop));
  return nodes;
}

const searchRanges = (text) => (shown.query ? matchedRanges(text, shown.query) : []);

/** A block of text, with its code and mentions set apart and the search's terms marked. */
function prose(className, text, ranges = searchRanges(text)) {
  const slice = (start, stop) => markedSlice(text, start, stop, ranges);
  let stop = 0;
  const parts = text.split(CODE_OR_MENTION).flatMap((part, index) => {
    const start = stop;
    stop += part.length;
    const isPlain = index % 2 === 0;
    if (isPlain) return slice(start, stop);
    if (part.startsWith("@")) return html("bdi", "mention", slice(start, stop));
    const ticks = part.startsWith("```") ? "```" : "`";
    const code = slice(start + ticks.length, stop - ticks.length);
    const layout = part.includes("\n") ? "lines" : "";
    return html("code", layout, html("i", "", ticks), code, html("i", "", ticks));
  });
  const element = html("div", className, parts);
  element.dir = "auto";
  return element;
}

/** A name, isolated so that a right-to-left one does not reorder its neighbours. */
function nameOf({ name }, className = "name") {
  return html("bdi", className, name);
}

const channelLabel = ({ name, isPrivate }) => `${isPrivate ? "🔒" : "#"}${name}`;

/** A message's channel, where the page shows several at once. */
function channelTag({ channel }) {
  return shown.chat === workspace && html("bdi", "channel-tag", channelLabel(channel));
}

const platformOf = (link) => (link.startsWith("https://discord.com/") ? "Discord" : "Slack");

/** A message's time, which leads to it on its platform where its address is known. */
function timeOf(message, format) {
  const words = format(message.time);
  const address = linkOf(message);
  if (!address) return html("time", "", words);
  const link = html("a", "", words);
  const title = `Open in ${platformOf(address)}`;
  Object.assign(link, { href: address, target: "_blank", rel: "noreferrer", tabIndex: -1, title });
  return html("time", "", link);
}
