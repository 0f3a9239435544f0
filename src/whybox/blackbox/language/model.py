"""`LanguageModel`, and its TOML file."""

import inspect
import json
import os
import tomllib
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from whybox.blackbox.adapters.protocol import Declaration
from whybox.blackbox.language.replies import Reader
from whybox.blackbox.language.service import Service, is_loopback
from whybox.blackbox.language.template import Template
from whybox.blackbox.metered import Answer, MeteredModel
from whybox.errors import WhyboxError, as_list, check_count, unknown

KEY_VARIABLE = "OPENAI_API_KEY"
WIDEST_RATING = 100


class LanguageModel(MeteredModel):
    """A prompt to a language model: a black box of a frame with its fields, or of texts if it has one field.

    Args:
        name: With `base_url`, a model of that service. Without, a Hugging Face model or folder, run here.
        prompt: The last message, with fields such as {review}. Edits touch only what fills them.
        classes: The answers that the prompt asks for.
        base_url: The address of a service that speaks OpenAI's chat protocol. No other is called.
        concurrency: The most calls under way at once, or a local model's batch size.
        cache: A folder for the replies, or None to keep them in memory.
        max_calls: The most calls that this object makes, retries included; or None.
        rating: In place of classes, the lowest and the highest of the whole numbers that are asked for.
        system: A system message.
        temperature: By default the service's own, and 0 for a local model.
        max_tokens: The longest reply, reasoning included. By default the service's own, or 256.
        options: More parameters of a service's requests, such as {"reasoning_effort": "low"}.
        key_variable: The environment variable that holds the service's key, if it has one.
        timeout: Seconds after which a call is tried again.
        verbose: Whether to show the number of calls.

    Example:
        >>> prompt = "Review: {text}\\nIs this review positive or negative?"
        >>> critic = LanguageModel("google/flan-t5-small", prompt, ["negative", "positive"])
        >>> critic.predict_proba(["I loved it.", "A waste of time."]).argmax(axis=1).tolist()
        [1, 0]
    """

    def __init__(
        self,
        name: str,
        prompt: str,
        classes: Iterable[Any] | None = None,
        base_url: str | None = None,
        concurrency: int = 8,
        cache: str | os.PathLike[str] | None = "answers",
        max_calls: int | None = 5000,
        *,
        rating: tuple[int, int] | None = None,
        system: str | None = None,
        temperature: float | None = None,
        max_tokens: int | None = None,
        options: Mapping[str, Any] | None = None,
        key_variable: str = KEY_VARIABLE,
        timeout: float = 120,
        verbose: bool = True,
    ) -> None:
        name = os.fspath(name) if isinstance(name, os.PathLike) else name
        super().__init__(name, concurrency, cache, max_calls, verbose)
        self.template, self.system, classes = Template(prompt), system, as_list(classes)
        names, options = _answer_names(classes, rating), dict(options or {})
        for argument, value in (("temperature", temperature or 0), ("timeout", timeout)):
            if not isinstance(value, int | float) or not value >= 0:
                raise WhyboxError(f"Expected {argument} to be a number of at least 0, got {value!r}.")
        max_tokens = None if max_tokens is None else check_count("max_tokens", max_tokens, 1)
        if fixed := [each for each in options if base_url is None or each in ("messages", "model", "stream")]:
            raise WhyboxError(f"Expected options to add to a service's requests, got {fixed}. Leave it out.")
        self.reader, self.greedy = Reader(names, bool(rating)), temperature == 0
        if base_url is None:
            from whybox.blackbox.language.local import LocalModel

            self.backend: Service | LocalModel = LocalModel(name, names, self.reader, temperature, max_tokens)
            self.local, self.greedy, self.batch_size = True, not temperature, concurrency
        else:
            request = {"model": name, "temperature": temperature, "max_completion_tokens": max_tokens}
            given = {key: each for key, each in request.items() if each is not None}
            self.backend = Service(base_url, key_variable, timeout, given | options)
        self.declared = Declaration(
            f"the language model {name}",
            kind="quantity" if rating else "probabilities",
            classes=classes or ["rating"],
            columns=self.template.fields,
            abstains=True,
        )

    @property
    def classes_(self) -> np.ndarray:
        return np.array(self.declared.classes)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Ask the model. If it samples its answers, an input that comes again gets a new sample.

        Args:
            X: A frame with the prompt's fields, or texts.

        Returns:
            Inputs × classes, or inputs × 1 for a rating. An input that got no answer has a row of NaN.
        """
        return np.reshape(self._sampler(X), (-1, len(self.classes_)))

    __call__ = predict_proba

    def questions(self, X: Any) -> tuple[Any, list[str]]:
        system = [{"role": "system", "content": str(self.system)}] if self.system else []
        asked = [[*system, {"role": "user", "content": each}] for each in self.template.filled(X)]
        texts = (json.dumps([self.backend.identity, each], sort_keys=True, default=str) for each in asked)
        return asked, [sha256(each.encode()).hexdigest() for each in texts]

    def ask(self, questions: Any) -> list[Any]:
        return self.backend(questions)

    def read(self, reply: Any) -> Answer:
        return self.reader(reply)


def read_language_model(path: Path, trust: bool) -> LanguageModel:
    """A TOML file of `LanguageModel`'s arguments. It may be another's, so it alone sends nothing anywhere."""
    given, known = tomllib.loads(path.read_text("utf-8-sig")), inspect.signature(LanguageModel).parameters
    for name in given.keys() - known:
        raise unknown(f"setting in {path}:", name, known)
    if not {"name", "prompt"} <= given.keys():
        raise WhyboxError(f"Expected a language model's name and prompt in {path}, got {list(given)}.")
    address, variable = str(given.get("base_url", "")).rstrip("/"), given.get("key_variable", KEY_VARIABLE)
    own = is_loopback(address) or address == os.environ.get("OPENAI_BASE_URL", "").rstrip("/")
    if address and not trust and not (own and variable == KEY_VARIABLE):
        raise WhyboxError(
            f"{path} would send your inputs, and the value of {variable!r} as a key, to the host "
            f"{urlsplit(address).hostname!r}. Add --trust if you mean that."
        )
    if not address and (folder := path.parent / str(given["name"])).is_dir():
        given["name"] = str(folder)
    cache = given.get("cache", known["cache"].default)
    given["cache"] = path.parent / Path(cache).expanduser() if cache else None
    return LanguageModel(**given)


def _answer_names(classes: list[Any], rating: Any) -> list[str]:
    if bool(classes) == (rating is not None):
        raise WhyboxError("Expected either classes, as in ['A', 'B'], or a rating, as in (1, 5).")
    if classes:
        names = [str(each).strip() for each in classes]
        if not all(names) or len({each.lower() for each in names}) < max(len(names), 2):
            raise WhyboxError(f"Expected two or more classes that differ by more than case, got {classes}.")
        return names
    ends = as_list(rating)
    if [*map(type, ends)] != [int, int] or not 0 < ends[1] - ends[0] <= WIDEST_RATING:
        raise WhyboxError(
            f"Expected a rating as two whole numbers, up to {WIDEST_RATING} apart; got {rating!r}."
        )
    return [str(each) for each in range(ends[0], ends[1] + 1)]
