// The people with the most replies given and received, on a ring, with arrows for their replies.

const MAX_PEOPLE = 12;
const MAX_ARROWS = 30;
const ARROWS_WITH_COUNTS = 10;
const RING = { x: 200, y: 135, width: 92, height: 100 };

function drawGraph(ranking, choosePerson) {
  const involvement = (tally) => tally.given + tally.received;
  const involved = ranking.filter(involvement);
  involved.sort((one, other) => involvement(other) - involvement(one));
  const tallies = involved.slice(0, MAX_PEOPLE);
  if (!tallies.length) {
    const attributes = { x: RING.x, y: RING.y, class: "empty", "text-anchor": "middle" };
    byId("graph").replaceChildren(svg("text", attributes, "Nobody answers anybody."));
    return;
  }
  const ties = strongestTies(tallies);
  const nodes = placeOnRing(orderByTies(tallies, ties));
  const strongest = Math.max(3, ...ties.map((tie) => tie.replies));
  byId("graph").replaceChildren(
    ...ties.map((tie) => arrow(tie, nodes, strongest)),
    ...ties.slice(0, ARROWS_WITH_COUNTS).map((tie) => arrowCount(tie, nodes)),
    ...[...nodes].map(([tally, node]) => personNode(tally, node, choosePerson)),
  );
}

function strongestTies(tallies) {
  const ties = [];
  for (const from of tallies) {
    for (const [to, replies] of from.repliesTo) {
      if (tallies.includes(to)) ties.push({ from, to, replies });
    }
  }
  return ties.sort((one, other) => other.replies - one.replies).slice(0, MAX_ARROWS);
}

/** Put each person beside their strongest tie that has no place yet, so that few arrows cross. */
function orderByTies(tallies, ties) {
  const ordered = new Set();
  const visit = (tally) => {
    if (ordered.has(tally)) return;
    ordered.add(tally);
    for (const { from, to } of ties) {
      if (from === tally) visit(to);
      if (to === tally) visit(from);
    }
  };
  tallies.forEach(visit);
  return [...ordered];
}

/** Each person's centre and radius, and the direction from the ring's centre to theirs. */
function placeOnRing(tallies) {
  const most = Math.max(1, ...tallies.map((tally) => tally.given));
  const nodes = new Map();
  tallies.forEach((tally, index) => {
    const angle = (2 * Math.PI * index) / tallies.length;
    const across = Math.sin(angle);
    const down = -Math.cos(angle);
    const x = RING.x + RING.width * across;
    const y = RING.y + RING.height * down;
    nodes.set(tally, { x, y, across, down, radius: 4 + 8 * Math.sqrt(tally.given / most) });
  });
  return nodes;
}

/** A point to one side of the line between two nodes, so that a pair's two arrows stay apart. */
function besideMiddle(from, to, share) {
  return {
    x: (from.x + to.x) / 2 + (to.y - from.y) * share,
    y: (from.y + to.y) / 2 - (to.x - from.x) * share,
  };
}

function tieLook({ from, to }) {
  const isRelevant = !shown.person || shown.person === from.person || shown.person === to.person;
  return isRelevant ? "tie" : "tie dimmed";
}

function arrow(tie, nodes, strongest) {
  const from = nodes.get(tie.from);
  const to = nodes.get(tie.to);
  const control = besideMiddle(from, to, 0.3);
  const angle = Math.atan2(to.y - control.y, to.x - control.x);
  const beforeEnd = (distance, aside = 0) => {
    const x = to.x - distance * Math.cos(angle) - aside * Math.sin(angle);
    const y = to.y - distance * Math.sin(angle) + aside * Math.cos(angle);
    return `${x} ${y}`;
  };
  const width = 0.8 + (3 * tie.replies) / strongest;
  const tip = to.radius + 2;
  const base = tip + 4.5 + width;
  const halfHead = (base - tip) / 2;
  const shaft = `M${from.x} ${from.y}Q${control.x} ${control.y} ${beforeEnd(base)}`;
  const head = `M${beforeEnd(tip)}L${beforeEnd(base, halfHead)} ${beforeEnd(base, -halfHead)}z`;
  const times = counted(tie.replies, "time");
  return svg(
    "g",
    { class: tieLook(tie) },
    svg("title", {}, `${isolated(tie.from)} answered ${isolated(tie.to)} ${times}`),
    svg("path", { d: shaft, "stroke-width": width }),
    svg("path", { class: "head", d: head }),
  );
}

function arrowCount(tie, nodes) {
  const { x, y } = besideMiddle(nodes.get(tie.from), nodes.get(tie.to), 0.17);
  return svg("text", { x, y: y + 3, class: "count" }, formatNumber(tie.replies));
}

/** A name between Unicode's isolation marks, which do for plain text what <bdi> does. */
function isolated({ person }, longest = Infinity) {
  const letters = [...person.name];
  if (letters.length > longest) letters.splice(longest - 1, Infinity, "…");
  return `\u2068${letters.join("")}\u2069`;
}

function personNode(tally, { x, y, across, down, radius }, choosePerson) {
  const isCentred = Math.abs(across) < 0.2;
  const sideAnchor = across > 0 ? "start" : "end";
  const label = {
    x: x + across * (radius + 4),
    y: y + down * (radius + (isCentred ? 9 : 5)) + 4,
    "text-anchor": isCentred ? "middle" : sideAnchor,
  };
  const node = svg(
    "g",
    { class: classes("person", shown.person === tally.person && "chosen") },
    svg("title", {}, `${isolated(tally)} answered others ${counted(tally.given, "time")}`),
    svg("circle", { cx: x, cy: y, r: radius }),
    svg("text", label, `${isolated(tally, 10)} (${formatNumber(tally.given)})`),
  );
  node.addEventListener("click", () => choosePerson(tally.person));
  return node;
}
