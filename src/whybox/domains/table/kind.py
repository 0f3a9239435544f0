"""Tables as a kind of input."""

from whybox.core.kinds import InputKind
from whybox.domains.table import Tables
from whybox.domains.table.with_text import propose_for_table

TABLES = InputKind(Tables, {"default": propose_for_table})
