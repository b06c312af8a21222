// The help desk's stats: the totals, and the same by period, as charts and as a table.

const percent = (part, whole) => `${Math.round((100 * part) / whole)}%`;

function renderStats() {
  const { stats } = shown.chat;
  if (!stats.asked) {
    byId("stats").replaceChildren(html("p", "empty", "No questions were asked."));
    return;
  }
  const hasParts = stats.periods.some((period) => period.isPart && period.asked);
  const key = (look, words) => html("span", look, words);
  byId("stats").replaceChildren(
    html("ul", "figures", statsFigures(stats)),
    html("h3", "", `Median wait, by the ${stats.unit} of asking`),
    html("p", "legend", key("c3", "For a first reply"), key("c0", "For the answer")),
    svg("svg", { id: "waits", role: "img", "aria-label": "Waits. The table has the numbers." }),
    html("h3", "", "What became of the questions"),
    html("p", "legend", key("c2", "Solved"), key("c0", "Answered"), key("c1", "Open")),
    svg("svg", { id: "shares", role: "img", "aria-label": "Shares. The table has the numbers." }),
    html(
      "p",
      "",
      "Above each bar is the number asked. A wait counts once it has ended. ",
      hasParts && `A hollow dot or a pale bar is only part of its ${stats.unit}.`,
    ),
    html("details", "", html("summary", "", "The numbers"), statsTable(stats)),
  );
  drawCharts();
}

function statsFigures({ asked, answered, solved, firstReply, answer, slowAnswer }) {
  const figures = [
    [formatNumber(asked), "asked"],
    [percent(answered, asked), "answered"],
    [percent(solved, asked), "solved"],
    [firstReply?.words, "median first reply"],
    [answer?.words, "median answer"],
    [slowAnswer?.words, "90% of answers"],
  ];
  const known = figures.filter(([value]) => value);
  return known.map(([value, words]) => html("li", "", html("b", "", value), ` ${words}`));
}

function statsTable({ unit, periods }) {
  const row = (tag, cells) => html("tr", "", cells.map((cell) => html(tag, "", cell)));
  const period = unit[0].toUpperCase() + unit.slice(1);
  const headings = [period, "Asked", "Answered", "Solved", "First reply", "Answer", "90% within"];
  const rows = periods.filter(({ asked }) => asked).map((one) => row("td", periodCells(one)));
  return html("table", "", row("th", headings), rows);
}

function periodCells({ label, isPart, asked, answered, solved, firstReply, answer, slowAnswer }) {
  const waits = [firstReply, answer, slowAnswer].map((wait) => wait?.words);
  const name = isPart ? `${label} (part)` : label;
  return [name, formatNumber(asked), percent(answered, asked), percent(solved, asked), ...waits];
}
