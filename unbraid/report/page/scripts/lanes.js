// A lane for each conversation. The axis fits the lanes in view, so it is legible in any chat.

function laneRow(conversation) {
  const { title } = conversation.items[0];
  const label = html("div", "label", html("bdi", "", title));
  label.title = title;
  return html("div", `lane ${lookOf(conversation)}`, label, html("div", "track"));
}

/** A late reply to one conversation runs off the edge, rather than squeezing all the others. */
function lanesScale(list) {
  const { first, last } = list.inView;
  const conversations = list.entries.slice(first, last + 1);
  const starts = conversations.map(({ messages }) => messages[0].time);
  const ends = conversations.map(({ messages }) => messages.at(-1).time);
  ends.sort((one, other) => one - other);
  const start = Math.min(...starts);
  const usualEnd = Math.max(...starts, ends[Math.floor(ends.length / 2)]);
  const end = Math.min(ends.at(-1), start + 2 * (usualEnd - start));
  return new TimeScale(start, end, list.rowAt(first).lastChild);
}

function drawLanes(list) {
  byId("lanes-axis").replaceChildren();
  if (!list.isInView(list.place.index)) return;
  const scale = lanesScale(list);
  scale.label(byId("lanes-axis"));
  const gridLines = scale.ticks().map((time) => `M${scale.xOf(time) + 0.5} -12v24`);
  for (let index = list.inView.first; index <= list.inView.last; index++) {
    const xs = [...new Set(list.entries[index].messages.map(({ time }) => scale.xOf(time)))];
    const drawing = svg(
      "svg",
      { viewBox: `0 -11 ${scale.width} 22`, "aria-hidden": true },
      svg("path", { class: "grid", d: gridLines.join("") }),
      svg("path", { class: "span", d: `M${xs[0]} 0H${xs.at(-1)}h0` }),
      svg("path", { class: "marks", d: xs.map((x) => `M${x} 0h0`).join("") }),
    );
    list.rowAt(index).lastChild.replaceChildren(drawing);
  }
}
