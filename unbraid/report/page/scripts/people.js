// Who answers whom: the counts, and the ranking's rows.

/** A tally for each person, those who reply most first. Bots and notices count for nothing. */
function countReplies(messages) {
  const tallies = new Map();
  const tallyOf = (person) => {
    if (!tallies.has(person)) {
      tallies.set(person, { person, given: 0, received: 0, messages: 0, repliesTo: new Map() });
    }
    return tallies.get(person);
  };
  for (const { author, parent, kind } of messages) {
    if (kind) continue;
    const tally = tallyOf(author);
    tally.messages += 1;
    if (!parent || parent.kind || parent.author === author) continue;
    const addressee = tallyOf(parent.author);
    tally.given += 1;
    addressee.received += 1;
    tally.repliesTo.set(addressee, (tally.repliesTo.get(addressee) ?? 0) + 1);
  }
  const ranking = [...tallies.values()];
  return ranking.sort((one, other) => other.given - one.given || other.received - one.received);
}

function rankingRow({ person, given, received, messages }, index) {
  const numbers = [given, received, messages].map(formatNumber);
  const row = html(
    "div",
    classes("ranked", shown.person === person && "chosen"),
    html("span", "rank", formatNumber(index + 1)),
    html("span", "who", nameOf(person)),
    numbers.map((number) => html("span", "", number)),
  );
  const spoken = `${numbers[0]} replies given, ${numbers[1]} received, ${numbers[2]} messages`;
  row.setAttribute("aria-label", `${person.name}: ${spoken}`);
  return row;
}
