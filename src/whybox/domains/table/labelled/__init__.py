"""Labelled concepts of a table, edited by shifts and by donors."""
