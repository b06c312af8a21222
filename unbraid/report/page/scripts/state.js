// The view's state, which lives in the URL's fragment so that Back, a reload and a link keep it.
//
//   channel  the name of the channel that is shown; without it, all of them are
//   view     the panel that a small screen shows; it also chooses the panels of a large one
//   search   what is in the search box
//   order    `time`, to list the matching messages oldest first
//   queue    `newest`, to list the shortest waits first
//   person   the id of the person whose messages are shown
//   message  the id of the selected message; `of` names its channel, where all are shown
//   open     present while that message's conversation is shown alone; the view to go back to
//   from     the list in which that conversation was chosen
//   spot     the id of another message of it, to which the reader has moved since
//   theme    `light` or `dark`, where it is not the system's
//   at.NAME  a list's place: the top row's index, and the pixels of it that are scrolled away
//
// A list has one place when it shows everything, and others (`at.NAME.found`, `at.NAME.open`) when
// it is narrowed. That is why leaving a search or a conversation returns to where the reader was.

const LISTS = ["digest", "untangled", "channel", "timeline", "people", "desk", "channels"];

let state = new URLSearchParams();

function readState() {
  state = new URLSearchParams(location.hash.slice(1));
}

/** Put the state in the address bar, as a new step of the history or in place of the current. */
function writeState({ newStep }) {
  if (state.toString() === location.hash.slice(1)) return;
  if (newStep) history.pushState(null, "", `#${state}`);
  else history.replaceState(null, "", `#${state}`);
}

/** Set some keys, and remove those whose value is null. */
function changeState(changes) {
  for (const [key, value] of Object.entries(changes)) {
    if (value === null) state.delete(key);
    else state.set(key, value);
  }
}

function storedPlace(key) {
  const [, index = 0, offset = 0] = /^(\d+)_(-?\d{1,6})$/.exec(state.get(key)) ?? [];
  return { index: Number(index), offset: Number(offset) };
}

function storePlace(key, { index, offset }) {
  const isTop = index === 0 && offset <= 0;
  changeState({ [key]: isTop ? null : `${index}_${Math.round(offset)}` });
}

/** The changes that forget every list's place under one narrowing: `found` or `open`. */
function withoutPlaces(narrowing) {
  return Object.fromEntries(LISTS.map((name) => [`at.${name}.${narrowing}`, null]));
}
