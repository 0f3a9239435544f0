"""A run and its model behind HTTP: routes that answer in JSON, and the live page."""
