"""Tables: frames of any library, and two-dimensional arrays."""

from whybox.modalities.table.modality import Tables
from whybox.modalities.table.rows import Rows

__all__ = ["Rows", "Tables"]
