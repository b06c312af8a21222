"""A zip or a folder, seen as a list of files of which only those asked for are read."""

import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from unbraid.adapters.files import limits
from unbraid.adapters.files.chat import Reading, quoted
from unbraid.adapters.files.decoding import decode
from unbraid.adapters.files.jsontext import values
from unbraid.core.errors import UnbraidError

_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError)


@dataclass(frozen=True, slots=True)
class Entry:
    """One file of an export. `read(n)` gives its first n bytes, and `packed` is its size in a zip."""

    path: PurePosixPath
    size: int
    packed: int
    read: Callable[[int], bytes]


def load_json(entries: Sequence[Entry], reading: Reading) -> Iterator[object]:
    """The JSON in each of some files, once it is known that they are within the limits together."""
    check_sizes(entries)
    for entry in entries:
        try:
            yield from (value for _, value in values(decode(entry.read(entry.size), reading)))
        except UnbraidError as error:
            raise UnbraidError(f"{quoted(str(entry.path))}, {error}") from None


def check_sizes(entries: Sequence[Entry]) -> None:
    """Refuse files that are too large together."""
    limits.check_size(sum(entry.size for entry in entries), sum(entry.packed for entry in entries))


def file_entry(path: Path, name: str) -> Entry:
    """A file on disk."""

    def read(size: int) -> bytes:
        with path.open("rb") as file:
            return file.read(size)

    size = path.stat().st_size
    return Entry(_tidy(name), size, size, read)


def folder_entries(folder: Path) -> list[Entry]:
    """The files under a folder, with paths that start at the folder's own name."""
    entries: list[Entry] = []
    for root, folders, names in os.walk(folder):
        inside = Path(root).relative_to(folder)
        deeper = len(inside.parts) < limits.MAX_FOLDER_DEPTH
        folders[:] = [name for name in folders if deeper and not _is_litter(name)]
        files = (Path(root, name) for name in names if not _is_litter(name))
        entries += (
            file_entry(file, f"{folder.name}/{inside}/{file.name}")
            for file in files
            if file.is_file()
        )
        _check_count(len(entries))
    return sorted(entries, key=lambda entry: entry.path)


@contextmanager
def zip_entries(path: Path) -> Iterator[list[Entry]]:
    """The files in a zip, with paths that start at the zip's own name."""
    try:
        archive = zipfile.ZipFile(path)
    except _ZIP_FAULTS:
        raise UnbraidError("the zip is damaged or cut short; download it again") from None
    with archive:
        _check_count(len(archive.infolist()))
        entries = [
            Entry(
                _tidy(f"{path.stem}/{name}"),
                info.file_size,
                info.compress_size,
                partial(_unpack, archive, info),
            )
            for info in archive.infolist()
            if not (name := _name_of(info)).endswith("/")
            and not any(map(_is_litter, name.split("/")))
        ]
        yield sorted(entries, key=lambda entry: entry.path)


def _unpack(archive: zipfile.ZipFile, info: zipfile.ZipInfo, size: int) -> bytes:
    if info.flag_bits & _ENCRYPTED_FLAG:
        raise UnbraidError("the zip has a password; unzip it and give the folder")
    # Only these two methods stop at the size asked for, whatever the zip claims of itself.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnbraidError("the zip uses an unusual compression; unzip it and give the folder")
    try:
        with archive.open(info) as file:
            return file.read(size)
    except _ZIP_FAULTS:
        raise UnbraidError("the zip is damaged; download it again") from None


def _name_of(info: zipfile.ZipInfo) -> str:
    """Slack and macOS write UTF-8 names without saying so, and older Windows tools write backslashes."""
    name = info.filename
    if not info.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _tidy(name: str) -> PurePosixPath:
    """A Mac stores an accent apart from its letter."""
    return PurePosixPath(unicodedata.normalize("NFC", name))


def _is_litter(name: str) -> bool:
    return name == "__MACOSX" or (name.startswith(".") and name != ".")


def _check_count(files: int) -> None:
    if files > limits.MAX_FILES:
        raise UnbraidError(
            f"it holds more than the limit of {limits.MAX_FILES:,} files; give one channel's folder"
        )
