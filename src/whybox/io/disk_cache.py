"""Bytes under keys, in one SQLite file that several processes may share. Opening it runs no code."""

import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from whybox.errors import WhyboxError

MARK = b"whyb"  # SQLite's application id, which lies in the header
SETUP = f"""PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF; PRAGMA busy_timeout = 60000;
    BEGIN IMMEDIATE; PRAGMA application_id = {int.from_bytes(MARK)};
    CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, crc INTEGER);"""
_in_use = threading.Lock()  # a thread that closes the file, as `check` does, ends all locks of its process


@dataclass(frozen=True)
class DiskCache:
    """It holds no open file, so it can be sent to a worker. A file of any other kind is left untouched."""

    path: Path
    shared: bool = (
        False  # then an empty file is one that another process is making, or was when it was killed
    )

    def check(self) -> None:
        """Stop if the path, or that of SQLite's journal, is taken by a file that whybox did not write."""
        taken = [each for each in (self.path, Path(f"{self.path}-journal")) if each.exists()]
        if self.path.is_file():
            with self.path.open("rb") as file:
                head = file.read(72)
            if head[68:] == MARK or (self.shared and not head):
                return
        for each in taken:
            raise WhyboxError(f"{each} is not a checkpoint of this whybox. Move it, or choose another name.")

    def get(self, key: str) -> bytes | None:
        return self.get_all([key]).get(key)

    def get_all(self, keys: Iterable[str]) -> dict[str, bytes]:
        """Without any entry that a power cut has damaged: writes do not wait for the disk."""
        with self._opened() as base:
            found = [
                row for key in keys for row in base.execute("SELECT * FROM entries WHERE key = ?", [key])
            ]
        return {key: value for key, value, crc in found if zlib.crc32(value) == crc}

    def put(self, key: str, value: bytes) -> None:
        self.put_all({key: value})

    def put_all(self, entries: Mapping[str, bytes]) -> None:
        rows = [(key, value, zlib.crc32(value)) for key, value in entries.items()]
        with self._opened() as base:
            base.executemany("REPLACE INTO entries VALUES (?, ?, ?)", rows)

    def discard(self, keys: list[str]) -> None:
        with self._opened() as base:
            base.executemany("DELETE FROM entries WHERE key = ?", zip(keys))

    def __len__(self) -> int:
        with self._opened() as base:
            return base.execute("SELECT count(*) FROM entries").fetchone()[0]

    def remove(self) -> None:
        self.check()
        self.path.resolve().unlink(missing_ok=True)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with _in_use:
                self.check()
                with closing(sqlite3.connect(self.path)) as base, base:
                    base.executescript(SETUP)
                    yield base
        except sqlite3.Error as error:
            raise WhyboxError(
                f"Cannot use {self.path}: {error}. Check its folder and the disk. If damaged, delete it."
            ) from error
