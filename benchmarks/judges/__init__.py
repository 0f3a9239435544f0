"""Language models as black boxes: a real judge's bias, and calls to a service that is slow or fails."""
