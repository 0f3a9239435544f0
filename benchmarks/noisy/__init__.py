"""Models that sample their answers: what is found, and in how many calls."""
