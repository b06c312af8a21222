// The arcs beside the channel, from each reply up to the message that it answers.

const SURE = 0.6; // below this confidence, an arc is dashed
const DOT_DROP = 15; // pixels from the top of a message to its dot

function drawArcs(list) {
  list.canvas.querySelector(".arcs")?.remove();
  if (shown.isRanked || !list.entries.length) return;
  const heights = new Map();
  for (let index = list.first; index < list.stop; index++) {
    heights.set(list.entries[index], list.rowAt(index).lastChild.offsetTop + DOT_DROP);
  }
  const gutter = list.rowAt(list.first).lastChild.offsetLeft;
  const x = gutter - 8;
  const arcs = [];
  const dots = [];
  for (const [message, y] of heights) {
    if (message.kind === "notice") continue;
    const { parent } = message;
    const look = lookOf(message.conversation);
    dots.push(svg("circle", { cx: x, cy: y, r: 3.5, class: classes(look, !parent && "opener") }));
    // A parent that has no row is far above, unless a filter has left it out.
    if (!parent || (shown.isFiltered && !heights.has(parent))) continue;
    const path = arcPath(x, y, heights.get(parent) ?? -OVERSCAN);
    arcs.push(svg("path", { d: path, class: classes(look, message.confidence < SURE && "guess") }));
  }
  const attributes = { class: "arcs", width: gutter, height: 1, "aria-hidden": true };
  const drawing = svg("svg", attributes, ...arcs, ...dots);
  drawing.style.top = `${list.blockTop}px`;
  list.canvas.append(drawing);
}

/** Out to the left, up, and back in. A longer arc reaches further out, so that arcs nest. */
function arcPath(x, replyY, parentY) {
  const length = Math.abs(replyY - parentY);
  const depth = (x - 5) * (1 - Math.exp(-length / 190));
  const bend = Math.min(length / 2, depth * 2.2);
  const curveTo = `A${depth} ${bend} 0 0 1`;
  const out = `M${x} ${replyY}${curveTo} ${x - depth} ${replyY - bend}`;
  return `${out}V${parentY + bend}${curveTo} ${x} ${parentY}`;
}
