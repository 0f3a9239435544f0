"""Tables: frames of any library, and two-dimensional arrays."""

from whybox.domains.table.domain import Tables
from whybox.domains.table.rows import Rows

__all__ = ["Rows", "Tables"]
