"""The demos. Each module has `run(folder)`, which explains a small model and writes a report."""
