"""Statistical building blocks, as pure functions on arrays."""
