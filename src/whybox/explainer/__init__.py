"""The one explainer, and the questions that it answers from the engine's edits."""
