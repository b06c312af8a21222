// Reading a list by keyboard. No key scrolls by more than a screen, so no text is skipped.

const UP = -1;
const DOWN = 1;
const LINES_KEPT = 40; // pixels of the last screen that stay in view on the next

const LIST_KEYS = {
  ArrowDown: (list) => moveByRow(list, DOWN),
  j: (list) => moveByRow(list, DOWN),
  ArrowUp: (list) => moveByRow(list, UP),
  k: (list) => moveByRow(list, UP),
  PageDown: (list) => moveByScreen(list, DOWN),
  PageUp: (list) => moveByScreen(list, UP),
  ArrowLeft: moveToParent,
  Home: moveToStart,
  End: moveToEnd,
  Enter: chooseActive,
  " ": chooseActive,
  o: (list) => list.rowAt(list.active)?.querySelector("a")?.click(),
};

/** Whether a key belongs to an input method, as for Japanese. Safari only tells by the code. */
const isComposing = (event) => event.isComposing || event.keyCode === 229;

const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey;

function handleListKey(list, event) {
  const action = LIST_KEYS[event.key];
  if (!action || hasModifier(event) || !list.entries.length) return;
  event.preventDefault();
  action(list, event);
}

const screenful = (list) => Math.max(LINES_KEPT, list.element.clientHeight - LINES_KEPT);

/** How much of the active row is still out of view in a direction. */
function unreadPixels(list, direction) {
  const { above, below } = list.overhang(list.active);
  return direction === DOWN ? below : above;
}

/** Show more of the active row while there is more, and then go on to the next. */
function moveByRow(list, direction) {
  if (!list.isInView(list.active)) {
    list.activate(list.inView.first);
    return;
  }
  if (unreadPixels(list, direction) <= 1) {
    list.activate(clamp(list.active + direction, 0, list.entries.length - 1));
  }
  list.scrollBy(direction * clamp(unreadPixels(list, direction), 0, screenful(list)));
}

function moveByScreen(list, direction) {
  list.scrollBy(direction * screenful(list));
  list.activate(direction === DOWN ? list.inView.last : list.inView.first);
}

function moveToParent(list) {
  const index = list.entries.indexOf(list.entries[list.active]?.parent);
  if (index < 0) return;
  list.activate(index);
  list.reveal(index);
}

function moveToStart(list) {
  list.activate(0);
  list.goTo({ index: 0, offset: 0 });
}

function moveToEnd(list) {
  list.activate(list.entries.length - 1);
  list.goToEnd();
}

function chooseActive(list, event) {
  if (list.active >= 0) list.onChoose(list.entries[list.active], event);
}
