"""Concept discovery in texts, on BANKING77."""
