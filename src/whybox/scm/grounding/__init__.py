"""Grounding: find where in the input each named concept is read and edited, such as in words or parts."""
