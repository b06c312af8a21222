// A list of any length that keeps only the rows near the viewport in the document.

const CHUNK = 30;
const MARGIN = 400;

class List {
  /** `row(item)` builds a row, `choose(item)` answers a click or Enter, and `drawn()` follows each scroll. */
  constructor(element, { row, choose, drawn = () => {}, rowHeight }) {
    Object.assign(this, { element, row, choose, drawn, rowHeight });
    this.content = html("div", "content");
    this.items = [];
    this.chunks = [];
    this.rows = new Map();
    this.active = -1;
    element.append(this.content);
    element.tabIndex = 0;
    element.setAttribute("role", "listbox");
    element.addEventListener("scroll", () => this.update(), { passive: true });
    element.addEventListener("click", (event) => this.click(event));
    element.addEventListener("keydown", (event) => this.press(event));
    new ResizeObserver(() => this.resized()).observe(element);
  }

  show(items, empty) {
    this.items = items;
    this.rows.clear();
    this.activate(-1);
    this.chunks = Array.from({ length: Math.ceil(items.length / CHUNK) }, (_, chunk) => {
      const holder = html("div");
      holder.style.height = `${Math.min(CHUNK, items.length - chunk * CHUNK) * this.rowHeight}px`;
      return holder;
    });
    this.content.replaceChildren(html("div", "", items.length ? this.chunks : html("p", "empty", empty)));
    this.element.scrollTop = this.top = 0;
    this.wanted = null;
    this.update();
  }

  /** Build the same rows again, where they are. */
  repaint() {
    this.chunks.forEach((holder, chunk) => holder.firstChild && this.fill(chunk));
    this.drawn();
  }

  /** A hidden list has no layout and loses its place, so it returns there once it is shown. */
  resized() {
    const hidden = !this.element.clientHeight;
    if (!hidden && this.wanted) this.reveal(...this.wanted);
    else if (!hidden && this.hidden) this.element.scrollTop = this.top;
    this.hidden = hidden;
    this.update();
  }

  update() {
    const { element, chunks } = this;
    if (!element.clientHeight || !chunks.length) return;
    const bottomOf = (holder) => holder.offsetTop + holder.offsetHeight;
    // Real rows differ from their estimate, so hold still whatever the reader is looking at.
    const inView = (holder) =>
      bottomOf(holder) > element.scrollTop && holder.offsetTop < element.scrollTop + element.clientHeight;
    const anchor = chunks.find((holder) => holder.firstChild && inView(holder)) ?? chunks.find(inView) ?? chunks[0];
    const offset = element.scrollTop - anchor.offsetTop;
    for (let missing = true; missing;) {
      const top = anchor.offsetTop + offset;
      const near = chunks.map(
        (holder) => bottomOf(holder) > top - MARGIN && holder.offsetTop < top + element.clientHeight + MARGIN,
      );
      chunks.forEach((holder, chunk) => !near[chunk] && holder.firstChild && this.release(chunk));
      const unfilled = [...chunks.keys()].filter((chunk) => near[chunk] && !chunks[chunk].firstChild);
      unfilled.forEach((chunk) => this.fill(chunk));
      missing = unfilled.length > 0;
    }
    if (Math.abs(element.scrollTop - anchor.offsetTop - offset) >= 1) element.scrollTop = anchor.offsetTop + offset;
    this.top = element.scrollTop;
    this.drawn();
  }

  fill(chunk) {
    const rows = this.items.slice(chunk * CHUNK, (chunk + 1) * CHUNK).map((item, at) => {
      const index = chunk * CHUNK + at;
      const row = this.row(item, index);
      row.id = `${this.element.id}-${index}`;
      row.dataset.index = index;
      row.setAttribute("role", "option");
      row.setAttribute("aria-posinset", index + 1);
      row.setAttribute("aria-setsize", this.items.length);
      row.setAttribute("aria-selected", index === this.active);
      this.rows.set(index, row);
      return row;
    });
    this.chunks[chunk].replaceChildren(...rows);
    this.chunks[chunk].style.height = "";
  }

  release(chunk) {
    const holder = this.chunks[chunk];
    holder.style.height = `${holder.getBoundingClientRect().height}px`;
    for (const row of holder.children) this.rows.delete(Number(row.dataset.index));
    holder.replaceChildren();
  }

  /** The positions of the rows in view, in order. */
  visible() {
    const { scrollTop, clientHeight } = this.element;
    const seen = ([, row]) =>
      row.offsetTop + row.offsetHeight > scrollTop + 2 && row.offsetTop < scrollTop + clientHeight - 2;
    return [...this.rows]
      .filter(seen)
      .map(([index]) => index)
      .sort((one, other) => one - other);
  }

  /** Scroll to a row that is out of view: just far enough, or to put it `share` of the way down. */
  reveal(index, share) {
    const { element } = this;
    this.wanted = index >= 0 && !element.clientHeight ? [index, share] : null;
    if (index < 0 || this.wanted) return;
    const chunk = Math.floor(index / CHUNK);
    for (const near of [chunk - 1, chunk, chunk + 1])
      if (this.chunks[near] && !this.chunks[near].firstChild) this.fill(near);
    const { offsetTop, offsetHeight } = this.rows.get(index);
    const lowest = Math.min(offsetTop, offsetTop + offsetHeight - element.clientHeight);
    const nearest = Math.max(lowest, Math.min(offsetTop, element.scrollTop));
    element.scrollTop =
      share === undefined || nearest === element.scrollTop ? nearest : offsetTop - share * element.clientHeight;
    this.update();
  }

  activate(index) {
    this.rows.get(this.active)?.setAttribute("aria-selected", false);
    this.rows.get(index)?.setAttribute("aria-selected", true);
    this.active = index;
    if (index < 0) this.element.removeAttribute("aria-activedescendant");
    else this.element.setAttribute("aria-activedescendant", `${this.element.id}-${index}`);
  }

  goTo(index, share) {
    this.activate(index);
    this.reveal(index, share);
  }

  click(event) {
    const row = event.target.closest("[role=option]");
    const selection = getSelection();
    if (!row || (!selection.isCollapsed && row.contains(selection.focusNode))) return; // They are copying text.
    this.activate(Number(row.dataset.index));
    this.choose(this.items[this.active]);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !this.items.length) return;
    const seen = this.visible();
    const steps = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: seen.length, PageUp: -seen.length };
    const last = this.items.length - 1;
    if (event.key === "Home" || event.key === "End") this.goTo(event.key === "End" ? last : 0);
    else if (event.key in steps && !seen.includes(this.active)) this.goTo(seen[0] ?? 0);
    else if (event.key in steps) this.goTo(Math.max(0, Math.min(last, this.active + steps[event.key])));
    else if ((event.key === "Enter" || event.key === " ") && this.active >= 0) this.choose(this.items[this.active]);
    else return;
    event.preventDefault();
  }
}
