// A lane for each conversation. The time axis fits the lanes in view, so it stays legible in a chat of years.

const MINUTES = [1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720];
const DAYS = [1, 2, 4, 7, 14, 28, 56, 91, 182, 364, 728, 1820, 7280];
const TICK_STEPS = [...MINUTES.map((minutes) => minutes * 60), ...DAYS.map((days) => days * DAY)];
const TICK_WIDTH = 84;
const INSET = 10;

function laneRow(conversation) {
  const label = html("div", "label", conversation.title);
  label.title = conversation.title;
  const chosen = state.isolated === conversation ? "chosen" : "";
  return html("div", `lane ${colourOf(conversation)} ${fadeOf(conversation)} ${chosen}`, label, html("div", "track"));
}

function drawLanes(list) {
  const seen = list.visible();
  $("axis").replaceChildren();
  if (!seen.length) return;
  const start = Math.min(...seen.map((index) => list.items[index].messages[0].time));
  const end = Math.max(start + 300, ...seen.map((index) => list.items[index].messages.at(-1).time));
  const track = list.rows.get(seen[0]).lastChild.getBoundingClientRect();
  const xOf = (time) => Math.round(INSET + ((time - start) / (end - start)) * (track.width - 2 * INSET));

  const step = TICK_STEPS.find((each) => xOf(start + each) - INSET >= TICK_WIDTH) ?? TICK_STEPS.at(-1);
  const ticks = [];
  for (let time = Math.ceil(start / step) * step; time <= end; time += step) ticks.push(time);
  const shift = track.left - $("axis").getBoundingClientRect().left;
  ticks.forEach((time, at) => {
    if (shift + xOf(time) < 36 || xOf(time) > track.width - 30) return;
    const newDay = !$("axis").firstChild ? chat.dated : dayNumber(time) !== dayNumber(ticks[at - 1]);
    const day = dayOf(time);
    const label = html("span", "", step >= DAY ? day : `${newDay ? day.replace(/ \d{4}$/, "") : ""} ${clockOf(time)}`);
    label.style.left = `${shift + xOf(time)}px`;
    $("axis").append(label);
  });

  const grid = ticks.map((time) => `M${xOf(time) + 0.5} -12v24`).join("");
  for (const index of seen) {
    const marks = [...new Set(list.items[index].messages.map((message) => xOf(message.time)))];
    const drawing = svg(
      "svg",
      { viewBox: `0 -11 ${track.width} 22`, "aria-hidden": true },
      svg("path", { class: "grid", d: grid }),
      svg("path", { class: "span", d: `M${marks[0]} 0H${marks.at(-1)}h0` }),
      svg("path", { class: "marks", d: marks.map((x) => `M${x} 0h0`).join("") }),
    );
    list.rows.get(index).lastChild.replaceChildren(drawing);
  }
}
