"""Concepts that live in a table's columns, as rules or groups, and the constraints that bind edits."""
