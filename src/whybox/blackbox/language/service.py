"""A service that speaks OpenAI's chat protocol, through the official client."""

import os
import re
from functools import lru_cache
from http import HTTPStatus
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from whybox.blackbox.calls import Failure
from whybox.blackbox.language.replies import CUT_OFF, REFUSED, TOO_LONG
from whybox.errors import WhyboxError

# The protocol allows 20 alternatives for each token. Some services allow 5, and some none.
ALTERNATIVES: list[dict[str, Any]] = [*({"logprobs": True, "top_logprobs": n} for n in (20, 5)), {}]
DETAILED = 16  # tokens at each end of a reply whose alternatives are kept: reasoning would fill the cache
SHORTEST_KEY = 8  # a shorter one is a stand-in such as "none", which a reply may hold by chance
FINISHES = {"length": CUT_OFF, "content_filter": REFUSED}
REJECTIONS = {  # errors that concern one prompt, and so are its answer
    REFUSED: r"content.(filter|policy|management)|invalid_prompt",
    TOO_LONG: r"context.(length|size|window)|too long",
}


class Service:
    """It holds neither the key nor the client, so it can be shown and pickled."""

    def __init__(self, address: str, key_variable: str, timeout: float, request: dict[str, Any]) -> None:
        parts = urlsplit(address) if isinstance(address, str) else urlsplit("")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or parts.query:
            raise WhyboxError(
                "Expected base_url as in https://HOST/v1, with no user, password or query. "
                "A key belongs in the environment, in OPENAI_API_KEY."
            )
        self.address, self.key_variable, self.timeout = address.rstrip("/"), key_variable, timeout
        self.request, self._declined = request, 0
        self.identity = self.address, request
        _client(self.address, timeout)

    def __call__(self, conversations: list[list[dict[str, str]]]) -> list[dict[str, Any]]:
        key, declined = os.environ.get(self.key_variable, "").strip(), self._declined
        if not re.fullmatch(r"[!-~]*", key):
            raise WhyboxError(f"{self.key_variable} holds characters that no key has. Set it again.")
        openai, body = import_module("openai"), {"messages": conversations[0], **ALTERNATIVES[declined]}
        try:
            options = {"headers": {"Authorization": f"Bearer {key}" if key else openai.Omit()}}
            client = _client(self.address, self.timeout)
            whole = client.post(
                "/chat/completions", cast_to=object, body=body | self.request, options=options
            )
            return [_reply(whole, key)]
        except openai.APIError as error:
            status = getattr(error, "status_code", None)
            said = _hidden(f"{status}: {error.response.text}" if status else str(error), key)
            failure = Failure(f"The call to {self.address} failed: {_explained(said, status)}", error)
        except (ValueError, LookupError, TypeError, AttributeError):  # such as a proxy's page, or half a body
            said = ""
            failure = Failure(f"{self.address} sent no chat completion. Does it lack /v1?", ConnectionError())
        if not failure.transient:
            if fault := next(
                (name for name, sign in REJECTIONS.items() if re.search(sign, said, re.I)), None
            ):
                return [{"fault": fault}]
            if "logprob" in said.lower() and ALTERNATIVES[declined]:
                self._declined, failure.transient = max(self._declined, declined + 1), True
        failure.transient &= "insufficient_quota" not in said  # a 429 that no wait will mend
        raise failure  # out here, so that it does not lead to the request and its key


def is_loopback(address: str) -> bool:
    return urlsplit(address).hostname in ("localhost", "127.0.0.1", "::1")


@lru_cache
def _client(address: str, timeout: float) -> Any:
    """It follows no redirect and tries nothing twice: only the given address is called, and calls count."""
    try:
        openai = import_module("openai")
    except ImportError as error:
        raise WhyboxError("A service needs openai. In whybox's folder: pip install '.[llm]'") from error
    http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_loopback(address))
    return openai.OpenAI(base_url=address, api_key="none", max_retries=0, timeout=timeout, http_client=http)


def _reply(completion: Any, key: str) -> dict[str, Any]:
    choice = completion["choices"][0]
    message, given = choice["message"], (choice.get("logprobs") or {}).get("content") or []
    text = message.get("refusal") or message.get("content") or ""
    if isinstance(text, list):  # some services send parts, with their reasoning among them
        text = "".join(each["text"] for each in text if each["type"] == "text")
    tokens = []
    for at, each in enumerate(given if (hidden := _hidden(text, key)) == text else ()):
        others = (min(at, len(given) - 1 - at) < DETAILED and each.get("top_logprobs")) or []
        if others and each["token"] not in [other["token"] for other in others]:
            others = [*others, each]
        tokens.append(
            [each["token"], [[e["token"], e["logprob"]] for e in others if e["logprob"] is not None]]
        )
    fault = REFUSED if message.get("refusal") else FINISHES.get(choice.get("finish_reason"), "")
    return {"text": hidden, "fault": fault, "tokens": tokens}


def _explained(said: str, status: int | None) -> str:
    if status == HTTPStatus.UNAUTHORIZED:  # its text would quote part of the key
        return "it refuses the key (401). Set OPENAI_API_KEY, or the variable that key_variable names."
    if status and HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
        return f"it redirects ({status}), and only base_url is called. Give the new address if you trust it."
    return f"{said[:400].rstrip('.')!r}."


def _hidden(text: str, key: str) -> str:
    return text.replace(key, "[key]") if len(key) >= SHORTEST_KEY else text
