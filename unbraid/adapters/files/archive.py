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
from typing import IO

from unbraid.adapters.files import limits
from unbraid.core.errors import UnbraidError

_UTF8_FLAG, _ENCRYPTED_FLAG = 0x800, 0x1
_READ_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError)
_OPEN_FAULTS = (*_READ_FAULTS, ValueError, NotImplementedError, OSError)
_DAMAGED = "the zip is damaged or cut short; download it again"


@dataclass(frozen=True, slots=True)
class InputFile:
    """One file, on disk or in a zip. It can be opened many times. `packed` is its size in a zip."""

    path: PurePosixPath
    size: int
    packed: int
    open: Callable[[], IO[bytes]]


def checked_size(files: Sequence[InputFile]) -> int:
    """The size of some files together, unless it is past a limit."""
    size = sum(file.size for file in files)
    limits.check_size(size, sum(file.packed for file in files))
    return size


def disk_file(path: Path, name: str) -> InputFile:
    """A file on disk, under the name that messages about it use."""
    size = path.stat().st_size
    return InputFile(_tidy(name), size, size, lambda: path.open("rb"))


def folder_files(folder: Path) -> list[InputFile]:
    """The files under a folder, with paths that start at the folder's own name."""
    files: list[InputFile] = []
    for root, folders, names in os.walk(folder):
        inside = Path(root).relative_to(folder)
        deeper = len(inside.parts) < limits.MAX_FOLDER_DEPTH
        folders[:] = [name for name in folders if deeper and not _is_litter(name)]
        for name in names:
            if not _is_litter(name) and Path(root, name).is_file():
                files.append(disk_file(Path(root, name), f"{folder.name}/{inside}/{name}"))
        limits.check_file_count(len(files))
    return sorted(files, key=lambda file: file.path)


@contextmanager
def zip_files(path: Path, name: str) -> Iterator[list[InputFile]]:
    """The files in a zip, with paths that start at `name`."""
    try:
        archive = zipfile.ZipFile(path)
    except _OPEN_FAULTS:
        raise UnbraidError(_DAMAGED) from None
    with archive:
        limits.check_file_count(len(archive.infolist()))
        files = []
        for info in archive.infolist():
            inside = _name_of(info)
            if inside.endswith("/") or any(map(_is_litter, inside.split("/"))):
                continue
            unpack = partial(_unpack, archive, info)
            full_path = _tidy(f"{name}/{inside}")
            files.append(InputFile(full_path, info.file_size, info.compress_size, unpack))
        try:
            yield sorted(files, key=lambda file: file.path)
        except _READ_FAULTS:
            raise UnbraidError(_DAMAGED) from None


def _unpack(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    if info.flag_bits & _ENCRYPTED_FLAG:
        raise UnbraidError("the zip has a password; unzip it and give the folder")
    # Only these two methods stop at the size asked for, whatever the zip claims of itself.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnbraidError("the zip uses an unusual compression; unzip it and give the folder")
    try:
        return archive.open(info)
    except _OPEN_FAULTS:
        raise UnbraidError(_DAMAGED) from None


def _name_of(info: zipfile.ZipInfo) -> str:
    """Slack and macOS write UTF-8 names without saying so. Old Windows tools write backslashes."""
    name = info.filename
    if not info.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _tidy(name: str) -> PurePosixPath:
    """A Mac stores an accent apart from its letter."""
    return PurePosixPath(unicodedata.normalize("NFC", name))


def _is_litter(name: str) -> bool:
    is_hidden = name.startswith(".") and name != "."
    return is_hidden or name in ("__MACOSX", "Thumbs.db", "desktop.ini")
