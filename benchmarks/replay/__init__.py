"""Whoever makes the change that whybox prints must get the score that it prints."""
