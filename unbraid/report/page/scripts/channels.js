// The list of a workspace's channels, each with its activity over the whole period.

const ACTIVITY_BARS = 40;

const busiestFirst = workspace.channels.toSorted(
  (one, other) => other.totals.messages - one.totals.messages,
);

function channelsRow(channel) {
  const numbers = [channel.totals.messages, openQuestionsOf(channel).length].map(formatNumber);
  const row = html(
    "div",
    "listed",
    html("bdi", "who", channelLabel(channel)),
    svg("svg", { viewBox: `0 0 ${ACTIVITY_BARS} 1`, preserveAspectRatio: "none" }, activity(channel)),
    numbers.map((number) => html("span", "", number)),
  );
  const spoken = `${numbers[0]} messages, ${numbers[1]} open questions`;
  row.setAttribute("aria-label", `${channelLabel(channel)}: ${spoken}`);
  return row;
}

function activity({ messages }) {
  const length = workspace.lastTime - workspace.firstTime + 1;
  const counts = new Array(ACTIVITY_BARS).fill(0);
  for (const { time, kind } of messages) {
    const bar = Math.floor((ACTIVITY_BARS * (time - workspace.firstTime)) / length);
    if (kind !== "notice") counts[clamp(bar, 0, ACTIVITY_BARS - 1)] += 1;
  }
  const most = Math.max(1, ...counts);
  const bars = counts.map((count, bar) => `M${bar + 0.5} 1v${-Math.sqrt(count / most)}`);
  return svg("path", { d: bars.join("") });
}

function leftOutNote() {
  const { leftOut } = workspace;
  return leftOut ? `Private channels and direct messages left out: ${formatNumber(leftOut)}.` : "";
}
