// The arcs beside the channel, from each reply up to the message that it answers.

const SURE = 0.6;

function drawArcs(list) {
  list.content.querySelector(".arcs")?.remove();
  const rows = [...list.rows].map(([index, row]) => [list.items[index], row.lastChild]);
  if (!rows.length || !list.element.clientHeight) return;
  const heights = new Map(rows.map(([message, body]) => [message, body.offsetTop + 15]));
  const top = Math.min(...heights.values());
  const gutter = rows[0][1].offsetLeft;
  const x = gutter - 8;
  const arcs = [];
  const dots = [];
  for (const [message, height] of heights) {
    if (message.kind === "notice") continue;
    const { conversation, parent } = message;
    const y = height - top;
    const look = `${colourOf(conversation)} ${fadeOf(conversation)}`;
    dots.push(svg("circle", { cx: x, cy: y, r: parent ? 3.5 : 4, class: `${look} ${parent ? "" : "opener"}` }));
    // A parent that is not drawn is far above, unless a search has left it out.
    if (!parent || (!heights.has(parent) && list.items !== chat.messages)) continue;
    const from = heights.has(parent) ? heights.get(parent) - top : -MARGIN;
    const depth = (x - 5) * (1 - Math.exp(-(y - from) / 190));
    const bend = Math.min((y - from) / 2, depth * 2.2);
    const d = `M${x} ${y}A${depth} ${bend} 0 0 1 ${x - depth} ${y - bend}V${from + bend}A${depth} ${bend} 0 0 1 ${x} ${from}`;
    arcs.push(svg("path", { d, class: `${look} ${message.confidence < SURE ? "guess" : ""}` }));
  }
  const drawing = svg("svg", { class: "arcs", width: gutter, height: 1, "aria-hidden": true }, ...arcs, ...dots);
  drawing.style.top = `${top}px`;
  list.content.append(drawing);
}
