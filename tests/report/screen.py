"""What a reader can see of the page, measured from its layout and never from its script's state."""

import pytest

PORTRAIT = {"width": 340, "height": 640}
LANDSCAPE = {"width": 740, "height": 340}
TABS = ("people", "timeline", "channel", "untangled", "digest")

# Paints an element's backgrounds and its text's colour on a canvas, and compares the two pixels.
CONTRAST = """(() => {
  const context = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const paint = (colour) => { context.fillStyle = colour; context.fillRect(0, 0, 1, 1); };
  const luminance = () => {
    const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
    const [r, g, b] = [...context.getImageData(0, 0, 1, 1).data].map((c) => linear(c / 255));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const styles = [];
  for (let node = element; node; node = node.parentElement) styles.unshift(getComputedStyle(node));
  paint("white");
  for (const style of styles) paint(style.backgroundColor);
  const behind = luminance();
  for (const style of styles) context.globalAlpha *= style.opacity;
  paint(element instanceof SVGElement ? styles.at(-1).fill : styles.at(-1).color);
  return Math.max(behind / luminance(), luminance() / behind);
})()"""


def rows_in_view(page, name):
    """The first word of each row's text in a list, with the row's distance from the list's top."""
    [viewport] = page.boxes(f"#{name}")
    words = "element.querySelector('.title, .text, .label')?.textContent.split(' ')[0]"
    box = "element.getBoundingClientRect().toJSON()"
    rows = {}
    for word, row in page.of_each(f"#{name} [role=option]:not(.head)", f"[{words}, {box}]"):
        if row["bottom"] > viewport["top"] + 2 and row["top"] < viewport["bottom"] - 2:
            rows[word] = row["top"] - viewport["top"]
    return rows


def same_place(rows):
    return pytest.approx(rows, abs=1.5)


def assert_fits(page, screen):
    """One panel has most of a small screen, nothing runs off it, and a finger can hit a button."""
    assert all(page.of_each("html, .list, #stats", "element.scrollWidth <= element.clientWidth"))
    [panel] = page.boxes(".panel")
    assert panel["height"] > 0.65 * screen["height"]
    for box in page.boxes("button, input, select"):
        assert min(box["width"], box["height"]) >= 44
        assert box["right"] <= screen["width"]
        assert box["bottom"] <= screen["height"]


def click_row(page, name, word):
    """Click the row of a list whose text starts with a word."""
    holders = f"#{name} [role=option]:not(.head) :is(.title, .text):not(.quote *)"
    rows = page.of_each(holders, "[element.textContent, element.closest('[role=option]').id]")
    [row] = [row for text, row in rows if text.split(" ")[0] == word]
    page.click(f"#{row} .name")


def worst_contrast(page):
    """The lowest contrast of any text, and that text."""
    has_text = "[...element.childNodes].some(node => node.nodeType === 3 && node.data.trim())"
    measured = page.of_each("body *", f"{has_text} && [{CONTRAST}, element.textContent]")
    return min(filter(None, measured))
