"""Whether whybox gives a model's own answers, by every route that the model and its rows can take."""
