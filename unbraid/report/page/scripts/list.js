// A list of any length, which keeps only the rows near the viewport in the document.
//
// The rows that exist lie in one block, `blockTop` pixels down an otherwise empty canvas. The rows
// above and below it are given an estimated height. Where the estimate is wrong the block's edge
// moves, not the scroll position, so that nothing jumps under the reader's finger.

const OVERSCAN = 400; // pixels of rows kept beyond each edge of the viewport
const BATCH = 8; // rows built between two measurements
const READABLE = 40; // pixels of a row that show its name and first line
const TALLEST_CANVAS = 8_000_000; // browsers cut an element off at about twice this

const heightOf = (element) => element.getBoundingClientRect().height;

class List {
  entries = [];
  /** The entry at the top of the viewport, and how many pixels of it are scrolled away. */
  place = { index: 0, offset: 0 };
  /** The indexes of the first and last entries in view. A hidden list has none. */
  inView = { first: 0, last: -1 };
  /** The index of the entry that the keyboard is on, or -1. */
  active = -1;
  /** The index of the block's first row. */
  first = 0;
  blockTop = 0;

  /**
   * `buildRow(entry, index, entries)` makes an entry's row, `onChoose(entry, event)` answers a
   * click or Enter, and `onDrawn()` follows each change of the rows in view.
   */
  constructor(element, { rowHeight, buildRow, onChoose, onDrawn }) {
    Object.assign(this, { element, rowHeight, buildRow, onChoose, onDrawn });
    this.block = html("div", "block");
    this.canvas = html("div", "canvas", this.block);
    this.notice = html("p", "empty");
    element.append(this.notice, this.canvas);
    element.tabIndex = 0;
    element.setAttribute("role", "listbox");
    element.addEventListener("scroll", () => this.followScroll(), { passive: true });
    element.addEventListener("click", (event) => this.click(event));
    new ResizeObserver(() => this.goTo(this.place)).observe(element);
  }

  /** Show these entries from a place, or the notice if there are none. */
  show(entries, { place, active, notice }) {
    this.entries = entries;
    this.notice.textContent = notice;
    this.notice.hidden = entries.length > 0;
    this.estimate = Math.min(this.rowHeight, TALLEST_CANVAS / entries.length);
    this.activate(active);
    this.goTo(place);
  }

  /** Build the rows afresh around a place. A hidden list only remembers it. */
  goTo({ index, offset }) {
    this.place = { index: clamp(index, 0, this.entries.length - 1), offset };
    this.block.replaceChildren();
    this.scrollTop = null;
    this.inView = { first: 0, last: -1 };
    if (!isVisible(this.element)) return;
    this.first = this.place.index;
    this.blockTop = this.first * this.estimate;
    this.block.append(...this.buildRows(this.first, this.first + 1));
    // The row may have been taller where the place was noted, as on a narrower screen.
    this.fill(this.blockTop + (offset < heightOf(this.block) ? offset : 0));
    // The browser stops short of a place that lies too near the end.
    this.fill(this.element.scrollTop);
  }

  followScroll() {
    const { scrollTop, scrollHeight, clientHeight } = this.element;
    if (this.scrollTop === null || scrollTop === this.scrollTop || !clientHeight) return;
    const blockBottom = this.blockTop + heightOf(this.block);
    if (scrollTop + clientHeight >= this.blockTop && scrollTop <= blockBottom) {
      this.fill(scrollTop);
    } else if (scrollTop + clientHeight >= scrollHeight - 1) {
      this.goToEnd();
    } else {
      this.goTo({ index: Math.floor((scrollTop / scrollHeight) * this.entries.length), offset: 0 });
    }
  }

  goToEnd() {
    this.goTo({ index: this.entries.length - 1, offset: 0 });
    this.scrollBy(heightOf(this.block));
  }

  scrollBy(pixels) {
    this.element.scrollTop += pixels;
    this.followScroll();
  }

  /** Make the block cover the viewport at a scroll position, and scroll there. */
  fill(scrollTop) {
    const top = scrollTop - OVERSCAN;
    const bottom = scrollTop + this.element.clientHeight + OVERSCAN;
    while (this.stop < this.entries.length && this.blockTop + heightOf(this.block) < bottom) {
      this.block.append(...this.buildRows(this.stop, this.stop + BATCH));
    }
    while (this.first > 0 && this.blockTop > top) this.prependRows();
    this.dropRowsOutside(top - OVERSCAN, bottom + OVERSCAN);

    // Near the start the estimate's error has nowhere to go, so the scroll position takes it.
    const isMisplaced = this.first === 0 || this.blockTop < 0;
    const shift = isMisplaced ? this.first * this.estimate - this.blockTop : 0;
    this.blockTop += shift;
    const below = (this.entries.length - this.stop) * this.estimate;
    this.block.style.top = `${this.blockTop}px`;
    this.canvas.style.height = `${this.blockTop + heightOf(this.block) + below}px`;
    if (this.element.scrollTop !== scrollTop + shift) this.element.scrollTop = scrollTop + shift;
    this.scrollTop = this.element.scrollTop;
    this.notePlace();
    this.onDrawn();
  }

  /** The index after the block's last row. */
  get stop() {
    return this.first + this.block.childElementCount;
  }

  prependRows() {
    const heightBefore = heightOf(this.block);
    const start = Math.max(0, this.first - BATCH);
    this.block.prepend(...this.buildRows(start, this.first));
    this.first = start;
    this.blockTop -= heightOf(this.block) - heightBefore;
  }

  dropRowsOutside(top, bottom) {
    const rows = [...this.block.children];
    const heights = rows.map(heightOf);
    let rowTop = this.blockTop;
    rows.forEach((row, index) => {
      const rowBottom = rowTop + heights[index];
      if (rowBottom < top && index < rows.length - 1) {
        row.remove();
        this.first += 1;
        this.blockTop = rowBottom;
      } else if (rowTop > bottom && index > 0) {
        row.remove();
      }
      rowTop = rowBottom;
    });
  }

  buildRows(start, stop) {
    return this.entries.slice(start, stop).map((entry, step) => {
      const index = start + step;
      const row = this.buildRow(entry, index, this.entries);
      row.id = `${this.element.id}-${index}`;
      row.dataset.index = index;
      row.setAttribute("role", "option");
      row.setAttribute("aria-posinset", index + 1);
      row.setAttribute("aria-setsize", this.entries.length);
      row.setAttribute("aria-selected", index === this.active);
      return row;
    });
  }

  rowAt(index) {
    return this.block.children[index - this.first];
  }

  /** How many pixels of a row lie above the viewport, and how many below. Negative if none. */
  overhang(index) {
    const row = this.rowAt(index).getBoundingClientRect();
    const viewport = this.element.getBoundingClientRect();
    return { above: viewport.top - row.top, below: row.bottom - viewport.bottom, size: row.height };
  }

  notePlace() {
    const indexes = [];
    for (let index = this.first; index < this.stop; index++) {
      const { above, below, size } = this.overhang(index);
      if (above < size - 1 && below < size - 1) indexes.push(index);
    }
    if (!indexes.length) return;
    this.inView = { first: indexes[0], last: indexes.at(-1) };
    this.place = { index: indexes[0], offset: this.overhang(indexes[0]).above };
  }

  isInView(index) {
    return index >= this.inView.first && index <= this.inView.last;
  }

  /** Bring an entry into view, a little below the top, unless it can be read where it is. */
  reveal(index) {
    if (index < 0) return;
    const { below = 0, size = 0 } = this.rowAt(index) ? this.overhang(index) : {};
    const isCutOff = index > this.inView.first && below > 0 && size - below < READABLE;
    if (!this.isInView(index) || isCutOff) this.goTo({ index, offset: -this.rowHeight });
  }

  activate(index) {
    this.rowAt(this.active)?.setAttribute("aria-selected", false);
    this.rowAt(index)?.setAttribute("aria-selected", true);
    this.active = index;
    if (index < 0) this.element.removeAttribute("aria-activedescendant");
    else this.element.setAttribute("aria-activedescendant", `${this.element.id}-${index}`);
  }

  click(event) {
    if (event.target.closest("a")) return;
    const row = event.target.closest("[role=option]");
    const selection = getSelection();
    const isCopying = row && !selection.isCollapsed && row.contains(selection.focusNode);
    if (row && !isCopying) this.onChoose(this.entries[Number(row.dataset.index)], event);
  }
}
