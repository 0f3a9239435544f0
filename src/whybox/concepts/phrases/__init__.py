"""Concepts discovered in texts: groups of words, phrases and stock lines."""
