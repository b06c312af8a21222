// The two charts of the stats. They are drawn to their size, so that their type is never scaled.

const CHART_MARGIN = { left: 52, right: 6, top: 16, bottom: 20 };
const DATE_WIDTH = 84; // pixels that a period's label needs
const DIGIT_WIDTH = 7;
// Waits run from minutes to weeks, so their scale is logarithmic.
const WAIT_TICKS = [
  [MINUTE, "1 min"],
  [10 * MINUTE, "10 min"],
  [60 * MINUTE, "1 h"],
  [360 * MINUTE, "6 h"],
  [DAY, "1 day"],
  [7 * DAY, "1 week"],
  [30 * DAY, "30 days"],
  [365 * DAY, "1 year"],
];
const WAIT_LINES = [
  { key: "firstReply", look: "c3", words: "a first reply" },
  { key: "answer", look: "c0", words: "the answer" },
];

/** A chart's area, with a column for each period. A height is a share of the area's, from 0 to 1. */
class Frame {
  constructor(element, periods) {
    const { width, height } = element.getBoundingClientRect();
    this.periods = periods;
    this.right = width - CHART_MARGIN.right;
    this.bottom = height - CHART_MARGIN.bottom;
    this.columnWidth = (this.right - CHART_MARGIN.left) / periods.length;
  }

  xOf(column) {
    return CHART_MARGIN.left + (column + 0.5) * this.columnWidth;
  }

  yOf(height) {
    return this.bottom - height * (this.bottom - CHART_MARGIN.top);
  }

  gridLine(height, words) {
    const y = this.yOf(height);
    const line = svg("path", { d: `M${CHART_MARGIN.left} ${y}H${this.right}` });
    const label = svg("text", { x: CHART_MARGIN.left - 6, y: y + 4 }, words);
    return svg("g", { class: "level" }, line, label);
  }

  /** The labels of as many periods as fit, the last always among them. */
  dates() {
    const step = Math.ceil(DATE_WIDTH / this.columnWidth);
    const labels = [];
    for (let column = this.periods.length - 1; column >= 0; column -= step) {
      const x = this.xOf(column);
      const text = svg("text", { x, y: this.bottom + 16 }, this.periods[column].label);
      // One at the edge ends there, and so needs more room before it.
      if (x + DATE_WIDTH / 2 > this.right) {
        text.setAttribute("x", this.right);
        text.setAttribute("class", "last");
        column -= Math.ceil(step / 2) - 1;
      }
      const tick = svg("path", { d: `M${x} ${this.bottom}v4` });
      labels.unshift(svg("g", { class: "date" }, tick, text));
    }
    return labels;
  }
}

function drawCharts() {
  if (!byId("waits") || !isVisible(byId("waits"))) return;
  const { periods } = shown.chat.stats;
  byId("waits").replaceChildren(...waitsChart(new Frame(byId("waits"), periods)));
  byId("shares").replaceChildren(...sharesChart(new Frame(byId("shares"), periods)));
}

/** The ticks from the last one under the shortest wait to the first one over the longest. */
function waitTicks(periods) {
  const waits = periods.flatMap((period) => [period.firstReply, period.answer]).filter(Boolean);
  const seconds = waits.length ? waits.map((wait) => wait.seconds) : [MINUTE];
  const last = WAIT_TICKS.length - 1;
  const under = WAIT_TICKS.findLastIndex(([tick]) => tick <= Math.min(...seconds));
  const over = WAIT_TICKS.findIndex(([tick]) => tick >= Math.max(...seconds));
  const first = clamp(under, 0, last - 1);
  return WAIT_TICKS.slice(first, clamp(over < 0 ? last : over, first + 1, last) + 1);
}

function waitsChart(frame) {
  const ticks = waitTicks(frame.periods);
  const [[lowest], [highest]] = [ticks[0], ticks.at(-1)];
  const heightOfWait = (seconds) =>
    Math.log(clamp(seconds, lowest, highest) / lowest) / Math.log(highest / lowest);
  const lines = WAIT_LINES.map(({ key, look, words }) => {
    const points = [];
    const dots = [];
    frame.periods.forEach((period, column) => {
      if (!period[key]) return;
      const [cx, cy] = [frame.xOf(column), frame.yOf(heightOfWait(period[key].seconds))];
      const title = svg("title", {}, `${period.label}: ${period[key].words} for ${words}`);
      points.push(`${cx},${cy}`);
      dots.push(svg("circle", { cx, cy, r: 3.5, class: classes(period.isPart && "part") }, title));
    });
    return svg("g", { class: `line ${look}` }, svg("polyline", { points: points.join(" ") }), ...dots);
  });
  const levels = ticks.map(([seconds, words]) => frame.gridLine(heightOfWait(seconds), words));
  return [...levels, ...frame.dates(), ...lines];
}

/** Shares, not counts, so that a short or quiet period does not look like a collapse. */
function sharesChart(frame) {
  const width = Math.min(40, frame.columnWidth * 0.75);
  const most = Math.max(...frame.periods.map((period) => period.asked));
  const countEvery = Math.ceil((String(most).length * DIGIT_WIDTH + 2) / frame.columnWidth);
  const bars = frame.periods.flatMap(({ label, isPart, asked, answered, solved }, column) => {
    if (!asked) return [];
    const x = frame.xOf(column);
    const slice = (look, from, to) => {
      const [top, bottom] = [frame.yOf(to / asked), frame.yOf(from / asked)];
      return svg("rect", { class: look, x: x - width / 2, y: top, width, height: bottom - top });
    };
    return svg(
      "g",
      { class: classes("bar", isPart && "part") },
      svg("title", {}, `${label}: ${asked} asked, ${answered} answered, ${solved} solved`),
      slice("c2", 0, solved),
      slice("c0", solved, answered),
      slice("c1", answered, asked),
      svg("text", { x, y: frame.yOf(1) - 4 }, column % countEvery ? "" : String(asked)),
    );
  });
  const levels = [0, 0.5, 1].map((share) => frame.gridLine(share, percent(share, 1)));
  return [...levels, ...frame.dates(), ...bars];
}
