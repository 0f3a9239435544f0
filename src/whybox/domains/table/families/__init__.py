"""Finding families of columns in a table, and their levels, by what they do to a model."""
