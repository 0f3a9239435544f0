"""The figures that judge an explanation, as pure functions on arrays."""
