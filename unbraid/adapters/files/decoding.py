"""From bytes to text, however the file was saved. A file is never held whole."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO

import chardet

from unbraid.adapters.files.archive import InputFile
from unbraid.adapters.files.chat import ReadContext, quoted
from unbraid.core.errors import UnbraidError

# What Windows, spreadsheets and IRC clients save. Rarer code pages only make the guess worse.
_WINDOWS_PAGES = [f"cp{number}" for number in (874, 932, 949, *range(1250, 1258))]
_CODE_PAGES = [*_WINDOWS_PAGES, "big5", "gb18030", "euc-jp", "koi8-r"]
_WESTERN = "Windows-1252"
# A few accents fit many code pages about as well, and the Western one is by far the commonest.
_WESTERN_ODDS = 2.5
_MIN_CONFIDENCE = 0.005
_BLOCK = 1 << 20
_HEAD = 4096
_FILLED_LINE = re.compile(r"\S.*")
_STRAY_BYTES = "unbraid-stray-bytes"


def _as_western(error: UnicodeError) -> tuple[str, int]:
    """IRC logs mix UTF-8 with older clients' Latin bytes."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAY_BYTES, _as_western)


class TextFile:
    """A file whose encoding is known, and which can be read many times."""

    def __init__(self, file: InputFile, context: ReadContext) -> None:
        self.size = file.size
        self._file = file
        self._encoding, self._errors = _encoding_of(file, context)

    @contextmanager
    def open(self, newline: str | None = "") -> Iterator[IO[str]]:
        """The text, with its line ends as they are unless `newline` says otherwise."""
        with self._file.open() as raw:
            try:
                yield io.TextIOWrapper(raw, self._encoding, self._errors, newline)
            except UnicodeError:
                raise UnbraidError(
                    f"the text is not {self._encoding}; "
                    "save it as UTF-8, or name its code page with --encoding"
                ) from None

    def head(self) -> str:
        """The start of the text, enough to tell its format."""
        with self.open() as stream:
            text = stream.read(_BLOCK).lstrip("\ufeff").rstrip("\x00\x1a")
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n")
        return text.replace("\r", "\n" if _ends_lines_with_return(text) else " ")

    def first_lines(self) -> list[str]:
        """The starts of the first lines that are not blank."""
        return [line[0][:1000] for line in islice(_FILLED_LINE.finditer(self.head()), 50)]

    def lines(self) -> Iterator[str]:
        """Each line, without its end."""
        with self.open() as stream:
            start = stream.read(_BLOCK).replace("\r\r\n", "\n").replace("\r\n", "\n")
        with self.open(None if _ends_lines_with_return(start) else "\n") as stream:
            for line in stream:
                yield line.lstrip("\ufeff").rstrip("\r\n\x00\x1a")


def check_encoding(name: str) -> None:
    """Refuse a name that is not a text encoding's."""
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise UnbraidError(
            f"--encoding {quoted(name)} is unknown; try cp1252, cp1251, cp932 or gbk"
        ) from None


def _ends_lines_with_return(text: str) -> bool:
    """Old Mac programs do, though their cells may hold line feeds."""
    return text.count("\r") >= max(1, text.count("\n")) or "\r" in text.partition("\n")[0]


def _encoding_of(file: InputFile, context: ReadContext) -> tuple[str, str]:
    """The codec and its error handler."""
    with file.open() as raw:
        head = raw.read(_HEAD)
    has_zeros = head.rstrip(b"\0").count(0) > 2
    if has_zeros or head.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        unicode = chardet.detect(head)["encoding"] or ""
        if unicode.lower().startswith(("utf-16", "utf-32", "utf-8-sig")):
            return unicode, "strict"
    if context.encoding:
        return context.encoding, "strict"
    if has_zeros:
        raise UnbraidError(
            "this is a binary file; give a Slack export, or a chat saved as JSON, CSV or a text log"
        )
    sample = _first_block_that_is_not_utf8(file)
    if sample is None:
        return "utf-8", "strict"
    code_page = _code_page(*sample)
    context.note(
        f"Bytes that are not UTF-8 were read as {code_page}; "
        "if letters look wrong, give --encoding."
    )
    return ("utf-8", _STRAY_BYTES) if code_page == _WESTERN else (code_page, "strict")


def _first_block_that_is_not_utf8(file: InputFile) -> tuple[bytes, int] | None:
    """The block, and the number of the line where it starts."""
    decoder, line = codecs.getincrementaldecoder("utf-8")(), 1
    with file.open() as raw:
        while block := raw.read(_BLOCK):
            try:
                decoder.decode(block, final=len(block) < _BLOCK)
            except UnicodeDecodeError:
                return block, line
            line += block.count(b"\n")
    return None


def _code_page(block: bytes, first_line: int) -> str:
    foreign: dict[int, bytes] = {}
    unicode_lines = 0
    for number, line in enumerate(block.split(b"\n"), first_line):
        if line.decode(errors="ignore").encode() != line:
            foreign[number] = line
        elif not line.isascii():
            unicode_lines += 1
    if unicode_lines >= len(foreign):
        return _WESTERN
    sample = b"\n".join(foreign.values())
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_CODE_PAGES)
    confidence = {guess["encoding"]: guess["confidence"] for guess in guesses}
    best = guesses[0]["encoding"]
    if best is None or confidence.get(_WESTERN, -1) * _WESTERN_ODDS >= confidence[best]:
        return _WESTERN
    if confidence[best] < _MIN_CONFIDENCE:
        raise UnbraidError(
            f"line {min(foreign)}: the text is not UTF-8, and its code page is unclear; name it "
            "with --encoding, such as cp1251 (Cyrillic), cp932 (Japanese) or gbk (Chinese)"
        )
    return best
