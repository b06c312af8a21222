// Times, and the axes that show them. A time is in seconds, and is the wall clock of the report's
// zone, so it is formatted as UTC.

const MINUTE = 60;
const DAY = 86400;
const TICK_STEPS = [
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * MINUTE),
  ...[1, 2, 4, 7, 14, 28, 56, 91, 182, 364, 728, 1820, 7280].map((days) => days * DAY),
];
const TICK_WIDTH = 92;
const SHORTEST_AXIS = 5 * MINUTE;

const dayNumber = (time) => Math.floor(time / DAY);
const isoTime = (time) => new Date(time * 1000).toISOString();
const isoDay = (time) => isoTime(time).slice(0, 10);
const clockOf = (time) => isoTime(time).slice(11, 16);

function dayOf(time) {
  if (workspace.dated) return new Date(time * 1000).toUTCString().slice(5, 16).replace(/^0/, "");
  return `Day ${dayNumber(time) - dayNumber(workspace.firstTime) + 1}`;
}

function dayAndClockOf(time) {
  return workspace.dated ? `${dayOf(time)}, ${clockOf(time)}` : clockOf(time);
}

/** Of messages in order of time, the first from that time on, or else the last. */
function firstMessageFrom(messages, time) {
  return messages.find((message) => message.time >= time) ?? messages.at(-1);
}

function nearestMessage(messages, time) {
  const distance = (message) => Math.abs(message.time - time);
  let nearest = messages[0];
  for (const message of messages) {
    if (distance(message) < distance(nearest)) nearest = message;
  }
  return nearest;
}

/** A period drawn across an element. An `x` is in pixels from that element's left. */
class TimeScale {
  static INSET = 10;

  constructor(start, end, element) {
    const box = element.getBoundingClientRect();
    this.start = start;
    this.length = Math.max(SHORTEST_AXIS, end - start);
    this.left = box.left;
    this.width = box.width;
    this.pixelsPerSecond = (box.width - 2 * TimeScale.INSET) / this.length;
  }

  xOf(time) {
    return Math.round(TimeScale.INSET + (time - this.start) * this.pixelsPerSecond);
  }

  timeUnder(pointer) {
    return this.start + (pointer.clientX - this.left - TimeScale.INSET) / this.pixelsPerSecond;
  }

  /** Round times, far enough apart for their labels. */
  ticks() {
    const isWideEnough = (step) => step * this.pixelsPerSecond >= TICK_WIDTH;
    const step = TICK_STEPS.find(isWideEnough) ?? TICK_STEPS.at(-1);
    const first = Math.ceil(this.start / step) * step;
    const ticks = [];
    for (let time = first; time <= this.start + this.length; time += step) ticks.push(time);
    return ticks;
  }

  /** Fill an axis with the ticks' labels. Each holds its time, for a click on it. */
  label(axis) {
    const shift = this.left - axis.getBoundingClientRect().left;
    const fits = (time) => shift + this.xOf(time) > 36 && this.xOf(time) < this.width - 32;
    const ticks = this.ticks().filter(fits);
    const wholeDays = ticks.every((time) => time % DAY === 0);
    const labels = ticks.map((time, index) => {
      const isNewDay = index === 0 ? workspace.dated : dayNumber(time) > dayNumber(ticks[index - 1]);
      const shortDay = isNewDay ? dayOf(time).replace(/ \d{4}$/, "") : "";
      const label = html("span", "", wholeDays ? dayOf(time) : `${shortDay} ${clockOf(time)}`);
      label.dataset.time = time;
      label.style.left = `${shift + this.xOf(time)}px`;
      return label;
    });
    axis.replaceChildren(...labels);
  }

  /** The message that a click on the scale or on one of its labels asks for. */
  messageUnder(click, messages) {
    const labelled = click.target.dataset.time;
    if (labelled) return firstMessageFrom(messages, Number(labelled));
    return nearestMessage(messages, this.timeUnder(click));
  }
}
