"""First guesses of the switches and their regions, from the black box's answers."""
