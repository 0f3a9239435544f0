"""A prompt to a language model, as a black box."""
