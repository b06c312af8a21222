"""From bytes to text, however the file was saved."""

import codecs
import re

from unbraid.adapters.files.chat import Reading, quoted
from unbraid.core.errors import UnbraidError

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
_WINDOWS_1252 = {
    0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(0x80, 0x100)
}
_SAMPLE = 1 << 20


def decode(data: bytes, reading: Reading) -> str:
    """The file's text, with its byte-order mark removed and every line ended by a line feed."""
    encoding = (
        next((name for mark, name in _MARKS if data.startswith(mark)), None) or reading.encoding
    )
    encoding = encoding or _unmarked_utf16(data[:4096])
    text = _strictly(data, encoding) if encoding else _utf8_or_western(data, reading)
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")
    if "\r" not in text:
        return text
    # A lone carriage return ends a line only in a file with no other line ends, bar those inside its cells.
    text = re.sub("\r\r?\n", "\n", text)
    return (
        text.replace("\r", "\n")
        if text.count("\r") >= text.count("\n") or "\r" in text.partition("\n")[0]
        else text
    )


def _strictly(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise UnbraidError(
            f"byte {error.start}: the text is not {encoding}; save it as UTF-8, or name its code page with --encoding"
        ) from None
    except (LookupError, ValueError):
        raise UnbraidError(
            f"--encoding {quoted(encoding)} is unknown; try cp1252, cp1251, cp932 or gbk"
        ) from None


def _unmarked_utf16(head: bytes) -> str | None:
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) < max(2, len(head) // 16) or min(even, odd) * 4 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _utf8_or_western(data: bytes, reading: Reading) -> str:
    """IRC logs mix UTF-8 with older clients' Latin bytes, so only the bytes that are not UTF-8 are read as Latin."""
    if data[:4096].rstrip(b"\x00").count(0) > 2:
        raise UnbraidError(
            "this is a binary file; give a Slack export, or a chat saved as JSON, CSV or a text log"
        )
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        first = error.start
    sample = data[max(0, first - _SAMPLE) : first + _SAMPLE]
    runs = [len(run) for run in _HIGH_BYTES.findall(sample)]
    stray = sum(len(run) for run in _STRAY_BYTES.findall(sample.decode(errors="surrogateescape")))
    # Western text has its accents among plain letters. Other alphabets write whole words in high bytes.
    if stray * 4 > sum(runs) and sum(run for run in runs if run >= 4) * 3 > sum(runs):
        line = data.count(b"\n", 0, first) + 1
        raise UnbraidError(
            f"line {line}: the text is neither UTF-8 nor Western European; name its code page with --encoding, "
            "such as cp1251 (Cyrillic), cp932 (Japanese) or gbk (Chinese)"
        )
    reading.note(
        "Bytes that are not UTF-8 were read as Windows-1252; if letters look wrong, give --encoding."
    )
    return data.decode(errors="surrogateescape").translate(_WINDOWS_1252)
