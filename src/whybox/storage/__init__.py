"""The run file, and the migration of older ones."""

from whybox.storage.archive import Run, kind_of, load, read_run, restore, save, write_run

__all__ = ["Run", "kind_of", "load", "read_run", "restore", "save", "write_run"]
