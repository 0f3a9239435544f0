"""Planted worlds, whose true what-ifs are known, and small data sets for the demos."""

from whybox.samples.digits import ImageClassifier as ImageClassifier
from whybox.samples.digits import load_digits as load_digits
from whybox.samples.health import load_health as load_health
from whybox.samples.lending import planted_lending as planted_lending
from whybox.samples.photos import WatermarkReader as WatermarkReader
from whybox.samples.photos import planted_photos as planted_photos
from whybox.samples.process import WORLDS as WORLDS
from whybox.samples.reviews import planted_reviews as planted_reviews
from whybox.samples.worlds import evaluate as evaluate
from whybox.samples.worlds import planted as planted
