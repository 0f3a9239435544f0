"""The default causal model: discrete concepts, each with a mechanism and its own noise."""
