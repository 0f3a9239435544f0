"""Named concepts of text: each lives in some clauses, and is edited with clauses of real texts."""

from whybox.domains.text.clauses.clauses import Clauses
from whybox.domains.text.clauses.fitting import fit_clauses

__all__ = ["Clauses", "fit_clauses"]
