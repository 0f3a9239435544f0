"""Finding short rules in a table, by what their columns do to a model."""
