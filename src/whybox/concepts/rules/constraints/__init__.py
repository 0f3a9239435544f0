"""What makes a row possible: declared by the user, or detected in the table."""

from whybox.concepts.rules.constraints.fitted import FittedConstraints
from whybox.concepts.rules.constraints.fitting import fit_constraints

__all__ = ["FittedConstraints", "fit_constraints"]
