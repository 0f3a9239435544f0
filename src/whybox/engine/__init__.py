"""The one way from a what-if to its answer: edit the input, call the model, collect the results."""
