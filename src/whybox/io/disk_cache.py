"""Bytes under keys, in one SQLite file that several processes may share. Opening it runs no code."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from whybox.errors import WhyboxError

MARK = b"whyb"  # SQLite's application id, which lies in the header
SETUP = f"""PRAGMA trusted_schema = OFF; PRAGMA synchronous = OFF; PRAGMA busy_timeout = 60000;
    BEGIN IMMEDIATE; PRAGMA application_id = {int.from_bytes(MARK)};
    CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB, crc INTEGER);"""


@dataclass(frozen=True)
class DiskCache:
    """It holds no open file, so it can be sent to a worker. A file of any other kind is left untouched."""

    path: Path

    def check(self) -> None:
        """Stop if the path, or that of SQLite's journal, is taken by a file that whybox did not write."""
        if self.path.is_file():
            with self.path.open("rb") as file:
                if file.read(72)[68:] == MARK:
                    return
        for taken in filter(Path.exists, (self.path, Path(f"{self.path}-journal"))):
            raise WhyboxError(f"{taken} is not a checkpoint of this whybox. Move it, or choose another name.")

    def get(self, key: str) -> bytes | None:
        """None also for an entry that a power cut has damaged: writes do not wait for the disk."""
        with self._opened() as base:
            found = base.execute("SELECT value, crc FROM entries WHERE key = ?", [key]).fetchone()
        return found[0] if found and zlib.crc32(found[0]) == found[1] else None

    def put(self, key: str, value: bytes) -> None:
        with self._opened() as base:
            base.execute("REPLACE INTO entries VALUES (?, ?, ?)", [key, value, zlib.crc32(value)])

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
        self.check()
        try:
            with closing(sqlite3.connect(self.path)) as base, base:
                base.executescript(SETUP)
                yield base
        except sqlite3.Error as error:
            raise WhyboxError(
                f"Cannot use {self.path}: {error}. Check its folder and the disk. If damaged, delete it."
            ) from error
