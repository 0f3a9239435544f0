"""What makes a row possible: declared by the user, or detected in the table."""

from whybox.domains.table.constraints.fitted import FittedConstraints
from whybox.domains.table.constraints.fitting import fit_constraints

__all__ = ["FittedConstraints", "fit_constraints"]
