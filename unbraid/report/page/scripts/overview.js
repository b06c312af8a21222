// The whole chat at a glance: a bar for each stretch of time, and a marker where the channel is.

const BAR_PITCH = 4; // pixels from one bar to the next
const BAR_HEIGHT = 100; // of the tallest, in the drawing's own units

// Between its month, day and year, the picker has no focus, so the focus cannot tell this.
let isTypingDay = false;

function overviewScale() {
  const { messages } = shown.chat;
  return new TimeScale(messages[0].time, messages.at(-1).time, byId("bars"));
}

/** The bars count the messages that the filter leaves. */
function drawOverview() {
  if (!isVisible(byId("overview"))) return;
  const scale = overviewScale();
  const counts = new Array(Math.ceil(scale.width / BAR_PITCH) + 1).fill(0);
  for (const message of shown.byTime) {
    const bar = Math.round(scale.xOf(message.time) / BAR_PITCH);
    counts[clamp(bar, 0, counts.length - 1)] += 1;
  }
  const most = Math.max(...counts);
  let path = "";
  counts.forEach((count, bar) => {
    // The root keeps a quiet day visible beside a busy one.
    const height = Math.max(8, BAR_HEIGHT * Math.sqrt(count / most));
    if (count) path += `M${bar * BAR_PITCH} ${BAR_HEIGHT}v${-height}`;
  });
  byId("bars").setAttribute("viewBox", `0 0 ${scale.width} ${BAR_HEIGHT}`);
  byId("bars").replaceChildren(svg("path", { d: path }));
  scale.label(byId("overview-axis"));
}

/** Move the marker, the day picker and the channel's date to a message's time. */
function markTime(message) {
  byId("marker").hidden = !message;
  byId("channel-day").textContent = message && !shown.isRanked ? dayOf(message.time) : "";
  if (!message || !isVisible(byId("overview"))) return;
  byId("marker").style.left = `${overviewScale().xOf(message.time)}px`;
  byId("overview").setAttribute("aria-valuenow", dayNumber(message.time));
  byId("overview").setAttribute("aria-valuetext", dayOf(message.time));
  if (!isTypingDay) byId("day").value = isoDay(message.time);
}

function limitToChat() {
  const { messages } = shown.chat;
  byId("overview").hidden = !messages.length;
  byId("day-picker").hidden = !messages.length || !workspace.dated;
  if (!messages.length) return;
  const [start, end] = [messages[0].time, messages.at(-1).time];
  byId("overview").setAttribute("aria-valuemin", dayNumber(start));
  byId("overview").setAttribute("aria-valuemax", dayNumber(end));
}

/** The first message of the next day that has any, or of the one before. */
function messageOnAdjacentDay(message, direction) {
  const midnight = dayNumber(message.time) * DAY;
  if (direction === DOWN) return firstMessageFrom(shown.byTime, midnight + DAY);
  const earlier = shown.byTime.findLast((other) => other.time < midnight) ?? message;
  return firstMessageFrom(shown.byTime, dayNumber(earlier.time) * DAY);
}
