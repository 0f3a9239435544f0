"""The demos. Each module has `run(folder)`, which trains a small model, explains it, and writes a report."""
