"""Modalities."""
