"""Concepts that are groups of words, phrases and stock lines: discovered in texts, or listed by the user."""
