"""The protocols that every kind of input and of concept implements, and what a user declares."""
