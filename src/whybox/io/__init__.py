"""Readers and writers of the user's data."""
