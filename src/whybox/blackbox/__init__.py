"""The only code that calls a user's model."""

from whybox.blackbox.box import BlackBox
from whybox.blackbox.language.model import LanguageModel
from whybox.blackbox.model_files import open_model
from whybox.blackbox.remote import RemoteModel

__all__ = ["BlackBox", "LanguageModel", "RemoteModel", "open_model"]
