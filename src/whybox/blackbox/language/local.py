"""A Hugging Face model that runs here: a chat model, a plain one, or one with an encoder, as T5 has."""

import re
from functools import cached_property, lru_cache
from typing import Any
from uuid import uuid4

import numpy as np
import torch

from whybox.blackbox.language.replies import CUT_OFF, MOST, TOO_LONG, Reader
from whybox.lazy import device_from
from whybox.pretrained import Pretrained

NEW_TOKENS = 256  # of a generated reply, unless the user says
TOKENS_AT_ONCE = 2048  # with their padding. Also the longest prompt of a model that states no limit
Tokens = tuple[int, ...]


class LocalModel:
    """It takes the classes' probabilities from the network, and generates only if they hold too little."""

    def __init__(
        self, name: str, names: list[str], reader: Reader, temperature: Any, max_tokens: Any
    ) -> None:
        self.source, self.names, self.reader = (
            Pretrained.find(name, argument="the model's name"),
            names,
            reader,
        )
        self.temperature, self.max_tokens = temperature or 0, max_tokens or NEW_TOKENS
        self.identity = (
            self.source.name,
            self.source.revision,
            self.source.stamp,
            names,
            temperature,
            max_tokens,
        )

    @property
    def network(self) -> Any:
        return _network(self.source, self.source.stamp)

    @torch.inference_mode()
    def __call__(self, conversations: list[list[dict[str, str]]]) -> list[dict[str, Any]]:
        prompts, replies = [*map(self.encoded, conversations)], [{"fault": TOO_LONG} for _ in conversations]
        limit = getattr(self.network.config.get_text_config(), "max_position_embeddings", TOKENS_AT_ONCE)
        room = limit - max(map(len, self._spellings))
        left = sorted(
            (at for at, each in enumerate(prompts) if 0 < len(each) <= room), key=lambda e: len(prompts[e])
        )
        while left:
            count = max(TOKENS_AT_ONCE // len(prompts[left[-1]]), 1)
            part, left[-count:] = left[-count:], []
            shares = dict(zip(part, self._shares([prompts[at] for at in part]).tolist(), strict=True))
            unsure = [at for at in part if sum(shares[at]) <= MOST]
            generated = self._generated([prompts[at] for at in unsure], limit) if unsure else []
            for at, reply in zip(unsure, generated, strict=True):
                replies[at] = reply
            for at in set(part).difference(unsure):
                replies[at] = {"shares": shares[at]}
        return replies

    def encoded(self, messages: list[dict[str, str]]) -> Tokens:
        """A special token that is spelled in the last message is tokenised in two halves, and so is text."""
        tokenizer, cut = self.source.tokenizer(), uuid4().hex
        special = [re.escape(each) for each in tokenizer.get_added_vocab() if len(each.strip()) > 1]
        content = re.sub(
            f"(?={'|'.join(special) or '(?!)'})(.)", rf"\g<1>{cut}", messages[-1]["content"], flags=re.S
        )
        messages = [*messages[:-1], {"role": "user", "content": content}]
        if tokenizer.chat_template:
            text, before, after = (
                tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True),
                [],
                [],
            )
        else:
            text, whole, bare = (
                "\n\n".join(each["content"] for each in messages),
                tokenizer.encode("x"),
                self._ids("x"),
            )
            before, after = whole[: whole.index(bare[0])], whole[whole.index(bare[0]) + len(bare) :]
        return (*before, *(token for piece in text.split(cut) for token in self._ids(piece)), *after)

    @cached_property
    def _spellings(self) -> dict[Tokens, int]:
        """The first tokens of each way to write each class, as far as they tell it from the others."""
        tokenizer, found = self.source.tokenizer(), {}
        continues = not tokenizer.chat_template and not self.network.config.is_encoder_decoder
        for at, name in enumerate(self.names):
            cases = [name, name.lower(), name.capitalize()] if len(name) > 1 else [name]
            for ids in (self._ids(space + each) for each in cases for space in {"", " " * continues}):
                starts = (ids[:end] for end in range(1, len(ids)))
                told = next((e for e in starts if self.reader.begun(tokenizer.decode(e)) == [at]), ids)
                if tokenizer.unk_token_id not in told:
                    found[told] = at
        return found or {(): 0}

    def _shares(self, prompts: list[Tokens]) -> np.ndarray:
        """Prompts × classes: the probability that the reply begins with each."""
        steps: dict[Tokens, Any] = dict.fromkeys(e[:end] for e in self._spellings for end in range(len(e)))
        encoded = {}
        if self.network.config.is_encoder_decoder:
            encoded["encoder_outputs"] = self.network.get_encoder()(**self._padded(prompts))
        for said in steps:
            logits = self._continued(prompts, said, max_new_tokens=1, output_logits=True, **encoded).logits[0]
            steps[said] = logits.double().softmax(1).cpu().numpy()
        shares = np.zeros((len(prompts), len(self.names)))
        for ids, at in self._spellings.items():
            chance = np.prod([steps[ids[:end]][:, token] for end, token in enumerate(ids)], axis=0) * bool(
                ids
            )
            shares[:, at] += chance
            if shorter := [ids[:end] for end in range(1, len(ids)) if ids[:end] in self._spellings]:
                shares[:, self._spellings[shorter[-1]]] -= chance  # "10" is no "1"
        return shares.clip(0)

    def _generated(self, prompts: list[Tokens], limit: int) -> list[dict[str, Any]]:
        start = 1 if self.network.config.is_encoder_decoder else max(map(len, prompts))
        drawn = {"do_sample": True, "temperature": self.temperature, "top_k": 0} if self.temperature else {}
        most = min(self.max_tokens, limit - start)
        made = self._continued(prompts, (), max_new_tokens=most, **drawn).sequences[:, start:].tolist()
        stops, decode = np.ravel(self.network.generation_config.eos_token_id), self.source.tokenizer().decode
        ends = [[*np.isin(each, stops), True].index(True) for each in made]
        return [
            {"text": decode(each[:end], skip_special_tokens=True), "fault": CUT_OFF * (end == most)}
            for each, end in zip(made, ends, strict=True)
        ]

    def _continued(self, prompts: list[Tokens], said: Tokens, **how: Any) -> Any:
        """Generate from the prompts, after a reply has begun with the tokens `said`."""
        if self.network.config.is_encoder_decoder:
            first = (self.network.generation_config.decoder_start_token_id, *said)
            how["decoder_input_ids"] = self._padded([first] * len(prompts))["input_ids"]
        else:
            prompts = [each + said for each in prompts]
        plain = {"do_sample": False, "num_beams": 1, "pad_token_id": 0, "return_dict_in_generate": True}
        return self.network.generate(**self._padded(prompts), **plain | how)

    def _padded(self, prompts: list[Tokens]) -> dict[str, torch.Tensor]:
        """On the right for an encoder, and on the left where the reply goes on from the prompt."""
        ids, mask = torch.zeros((2, len(prompts), max(map(len, prompts))), dtype=torch.long)
        for row, each in enumerate(prompts):
            place = slice(len(each)) if self.network.config.is_encoder_decoder else slice(-len(each), None)
            ids[row, place], mask[row, place] = torch.tensor(each), 1
        return {"input_ids": ids.to(self.network.device), "attention_mask": mask.to(self.network.device)}

    def _ids(self, text: str) -> Tokens:
        return tuple(self.source.tokenizer().encode(text, add_special_tokens=False, verbose=False))


@lru_cache(1)
def _network(source: Pretrained, stamp: int) -> Any:
    paired = source.settings("config.json").get("is_encoder_decoder")
    network = source.network("AutoModelForSeq2SeqLM" if paired else "AutoModelForCausalLM")
    return network.to(device_from("auto", large=True))
