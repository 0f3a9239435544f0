"""Planted worlds, whose true what-ifs are known, and small data sets for the demos."""

from whybox.samples.digits import ImageClassifier, load_digits
from whybox.samples.evaluation import evaluate
from whybox.samples.health import load_health
from whybox.samples.lending import planted_lending
from whybox.samples.photos import PlantedPhotos, WatermarkReader, planted_photos
from whybox.samples.plans import WORLDS
from whybox.samples.planted_images import PlantedImages, marked_digits, planted_parts
from whybox.samples.reviews import PlantedReviews, planted_reviews
from whybox.samples.worlds import World, planted

__all__ = [
    "WORLDS",
    "ImageClassifier",
    "PlantedImages",
    "PlantedPhotos",
    "PlantedReviews",
    "WatermarkReader",
    "World",
    "evaluate",
    "load_digits",
    "load_health",
    "marked_digits",
    "planted",
    "planted_lending",
    "planted_parts",
    "planted_photos",
    "planted_reviews",
]
