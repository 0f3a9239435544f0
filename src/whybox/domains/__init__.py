"""All that is particular to a kind of input, in a folder for each. `registry` lists them."""
