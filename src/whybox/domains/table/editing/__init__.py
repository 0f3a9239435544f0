"""Edit a table's rows so that concepts take wanted values, within the constraints."""
