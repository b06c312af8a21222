// Who answers whom: the people with the most replies given and received, on a ring, with an arrow for each tie.

const MAX_PEOPLE = 12;
const RING = { x: 170, y: 135, width: 88, height: 100 };

function drawGraph(ties, choose) {
  const given = new Map();
  const weight = new Map();
  const add = (counts, person, replies) => counts.set(person, (counts.get(person) ?? 0) + replies);
  for (const [author, addressee, replies] of ties) {
    add(given, author, replies);
    add(weight, author, replies);
    add(weight, addressee, replies);
  }
  const ranked = [...weight.keys()].sort((one, other) => weight.get(other) - weight.get(one)).slice(0, MAX_PEOPLE);
  const shown = ties.filter(([author, addressee]) => ranked.includes(author) && ranked.includes(addressee));
  const people = seat(ranked, shown);
  const busiest = weight.size > people.length ? `top ${people.length}` : "";
  $("scope").textContent = busiest || (state.isolated ? "in this one" : "");
  if (!people.length) {
    $("graph").replaceChildren(
      svg("text", { x: RING.x, y: RING.y, class: "empty", "text-anchor": "middle" }, "Nobody answers anybody."),
    );
    return;
  }

  const most = Math.max(...given.values());
  const nodes = new Map(
    people.map((person, at) => {
      const angle = (2 * Math.PI * at) / people.length;
      const [across, down] = [Math.sin(angle), -Math.cos(angle)];
      const radius = 4 + 8 * Math.sqrt((given.get(person) ?? 0) / most);
      return [person, { x: RING.x + RING.width * across, y: RING.y + RING.height * down, across, down, radius }];
    }),
  );
  const strongest = Math.max(3, ...shown.map((tie) => tie[2]));
  $("graph").setAttribute("class", state.isolated ? colourOf(state.isolated) : "");
  $("graph").replaceChildren(
    ...shown.map((tie) => arrow(tie, nodes, strongest)),
    ...people.map((person) => personNode(person, nodes.get(person), given.get(person) ?? 0, choose)),
  );
}

/** Seat each person beside their strongest tie that has no seat yet, so that few arrows cross. */
function seat(people, ties) {
  const seated = new Set();
  const visit = (person) => {
    if (seated.has(person)) return;
    seated.add(person);
    for (const [author, addressee] of ties)
      if (author === person || addressee === person) visit(author === person ? addressee : author);
  };
  people.forEach(visit);
  return [...seated];
}

function arrow([author, addressee, replies], nodes, strongest) {
  const [from, to] = [nodes.get(author), nodes.get(addressee)];
  // Bow to one side, so that the two directions between a pair stay apart.
  const bow = { x: (from.x + to.x) / 2 + (to.y - from.y) * 0.2, y: (from.y + to.y) / 2 - (to.x - from.x) * 0.2 };
  const angle = Math.atan2(to.y - bow.y, to.x - bow.x);
  const width = 0.8 + (3 * replies) / strongest;
  const head = 4.5 + width;
  const back = (distance, aside = 0) =>
    `${to.x - distance * Math.cos(angle) - aside * Math.sin(angle)} ${to.y - distance * Math.sin(angle) + aside * Math.cos(angle)}`;
  const tip = to.radius + 2;
  const concerns = state.person === null || state.person === author || state.person === addressee;
  return svg(
    "g",
    { class: `tie ${concerns ? "" : "faded"}` },
    svg("title", {}, `${chat.people[author]} answered ${chat.people[addressee]} ${counted(replies, "time")}`),
    svg("path", { d: `M${from.x} ${from.y}Q${bow.x} ${bow.y} ${back(tip + head)}`, "stroke-width": width }),
    svg("path", { class: "head", d: `M${back(tip)}L${back(tip + head, head / 2)} ${back(tip + head, -head / 2)}z` }),
  );
}

function personNode(person, { x, y, across, down, radius }, answers, choose) {
  const name = chat.people[person];
  const letters = [...name];
  const room = Math.abs(across) > 0.8 ? 10 : 14;
  const centred = Math.abs(across) < 0.2;
  const label = {
    x: x + across * (radius + 4),
    y: y + down * (radius + (centred ? 9 : 5)) + 4,
    "text-anchor": centred ? "middle" : across > 0 ? "start" : "end",
  };
  const node = svg(
    "g",
    { class: "person", tabindex: 0, role: "button", "aria-pressed": state.person === person, "data-person": person },
    svg("title", {}, `${name}: ${counted(answers, "answer")} to others`),
    svg("circle", { cx: x, cy: y, r: radius }),
    svg("text", label, letters.length > room ? `${letters.slice(0, room - 1).join("")}…` : name),
  );
  node.addEventListener("click", () => choose(person));
  node.addEventListener("keydown", (event) => (event.key === "Enter" || event.key === " ") && choose(person));
  return node;
}
