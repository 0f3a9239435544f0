"""Concepts that a user has labelled: teachers read them, and shifts and donors edit them."""
