"""Concepts that a user has labelled: classifiers read them, and missing labels are imputed."""
