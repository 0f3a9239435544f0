"""Editing rows so that rules take wanted values."""

from whybox.domains.table.editing.editor import RuleEditor, fit_editor

__all__ = ["RuleEditor", "fit_editor"]
