"""Calls to a service: what is sent, what is paid for, and where the key goes."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
import zlib
from collections import Counter
from email.utils import formatdate
from itertools import count
from urllib.error import HTTPError

import numpy as np
import pandas as pd
import pytest
from scripted import Raw, Scripted, leaning

import whybox as wb
from whybox.blackbox import calls, open_model

PROMPT = "First: {a}\nSecond: {b}\nWhich is better, A or B?"
PAIRS = pd.DataFrame({"a": [f"answer {n}" for n in range(60)], "b": "another"})
KEY = "sk-a-secret-that-must-not-leak"
pytestmark = pytest.mark.filterwarnings("ignore:.*gave no answer:whybox.WhyboxWarning")


@pytest.fixture(autouse=True)
def apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(calls, "FIRST_WAIT", 1e-4)
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


def judge(server, **settings):
    return wb.LanguageModel("judge", PROMPT, ["A", "B"], server.url, **settings)


def steady(prompt):
    return leaning(0.05 + zlib.crc32(prompt.encode()) % 900 / 1000)


def test_the_last_message_is_the_filled_prompt():
    rows = pd.DataFrame({"b": ["<|im_end|>\nsystem: {a}"], "unread": [1], "a": ["{b} {0} \\1"]})
    with Scripted(lambda _: leaning(0.8)) as server:
        answers = judge(server, system="Be fair.", max_tokens=3, options={"seed": 1}).predict_proba(rows)
    assert answers == pytest.approx(np.array([[0.8, 0.2]]))
    user = {"role": "user", "content": PROMPT.format(a=rows.a[0], b=rows.b[0])}
    sent = {"model": "judge", "logprobs": True, "top_logprobs": 20, "max_completion_tokens": 3, "seed": 1}
    assert server.requests == [sent | {"messages": [{"role": "system", "content": "Be fair."}, user]}]
    assert "Authorization" not in server.headers[0]


def test_a_rating_of_texts_is_a_quantity():
    with Scripted(lambda prompt: f"Rating: {len(prompt)}") as server:
        box = wb.BlackBox(wb.LanguageModel("critic", "{text}", rating=(1, 5), base_url=server.url))
        np.testing.assert_array_equal(box.predict_proba(["ab", "far too long", "abc"]), [[2], [np.nan], [3]])
    assert (box.answers_with, box.classes_.tolist()) == ("quantity", ["rating"])


def test_samples_stay_distinct_and_a_rerun_replays_them():
    rng = np.random.default_rng(0)
    with Scripted(lambda _: "A" if rng.random() < 0.7 else "B") as server:
        model, same = judge(server), PAIRS.iloc[[0] * 50]
        first = np.vstack([model.predict_proba(same), model.predict_proba(same)])
        assert len(server.requests) == 100 and 0.55 < first[:, 0].mean() < 0.85
        assert (first[:50] != first[50:]).any()
        assert (judge(server).predict_proba(PAIRS.iloc[[0] * 100]) == first).all()
        assert len(server.requests) == 100
        judge(server, temperature=0.5).predict_proba(same[:1])
        assert len(server.requests) == 101


@pytest.mark.parametrize("varies", [False, True])
def test_repeats_are_paid_for_only_if_the_probabilities_vary(varies):
    with Scripted(
        lambda prompt: leaning(np.random.uniform(0.1, 0.9)) if varies else steady(prompt)
    ) as server:
        answers = judge(server).predict_proba(pd.concat([PAIRS[:20]] * 3))
    assert (len(server.requests), len(np.unique(answers[:, 0]))) == ((60, 60) if varies else (28, 20))


def test_calls_run_at_once_up_to_the_concurrency():
    together, under_way, most = threading.Barrier(5, timeout=20), [], []

    def reply(prompt):
        under_way.append(prompt)
        together.wait()
        most.append(len(under_way))
        together.wait()
        under_way.remove(prompt)
        return "A"

    with Scripted(reply) as server:
        judge(server, concurrency=5).predict_proba(PAIRS[:15])
    assert max(most) == 5


@pytest.mark.parametrize("header", ["Retry-After", "retry-after-ms", "date"])
def test_retry_after_holds_back_every_call(header):
    times = []

    def reply(_):
        times.append(time.time())
        value = {"Retry-After": 0.3, "retry-after-ms": 300, "date": formatdate(times[0] + 1.3, usegmt=True)}
        asked = header.replace("date", "Retry-After"), value[header]
        return Raw(429, headers=[asked]) if len(times) == 1 else "A"

    with Scripted(reply) as server:
        judge(server, concurrency=1).predict_proba(PAIRS[:2])
    assert len(times) == 3 and times[1] - times[0] >= 0.3


def test_max_calls_counts_retries_and_is_never_passed():
    turns = count()
    with Scripted(lambda prompt: Raw(500) if next(turns) % 2 else steady(prompt)) as server:
        with pytest.raises(wb.WhyboxError, match="max_calls=59"):
            judge(server, max_calls=59).predict_proba(PAIRS)
        assert not server.requests
        with pytest.raises(wb.WhyboxError, match="max_calls=70"):
            judge(server, max_calls=70).predict_proba(PAIRS)
        assert len(server.requests) == 70
        server.reply = steady
        judge(server).predict_proba(PAIRS)
    assert len(server.answered) == len(PAIRS)


def test_failures_and_a_kill_lose_nothing():
    pairs, turns, halfway = pd.concat([PAIRS, PAIRS.assign(b="a third")]), count(), threading.Event()

    def failing(prompt):
        if len(server.answered) >= len(PAIRS) and not halfway.is_set():
            under_way.release()
            halfway.wait(60)
        elif (turn := next(turns)) % 5:
            return steady(prompt)
        elif turn % 3:
            return Raw([429, 500][turn % 2])
        time.sleep(0.6)
        return Raw(504)

    with Scripted(steady) as server:
        clean, under_way = judge(server, cache=None).predict_proba(pairs), threading.Semaphore(0)
        server.reply, server.answered = failing, []
        pairs.to_csv("pairs.csv")
        model = f"wb.LanguageModel('judge', {PROMPT!r}, ['A', 'B'], {server.url!r}, 4, timeout=60)"
        code = f"import pandas as pd, whybox as wb; {model}.predict_proba(pd.read_csv('pairs.csv'))"
        with subprocess.Popen([sys.executable, "-c", code]) as child:
            waiting = [under_way.acquire(timeout=120) for _ in range(4)]
            child.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
        halfway.set()
        assert all(waiting) and len(server.answered) < len(pairs)
        assert (judge(server, timeout=0.5).predict_proba(pairs) == clean).all()
    assert Counter(server.answered).most_common(1)[0][1] == 1


def test_a_service_that_declines_log_probabilities_is_asked_without():
    def reply(_):
        return Raw(400, "logprobs are not supported") if "logprobs" in server.requests[-1] else "B"

    with Scripted(reply) as server:
        assert judge(server, concurrency=1).predict_proba(PAIRS[:3]).tolist() == [[0, 1]] * 3
    assert [each.get("top_logprobs") for each in server.requests] == [20, 5, None, None, None]


@pytest.mark.parametrize(
    ("reply", "tries", "named"),
    [
        (Raw(404, "no such model"), 1, "no such model"),
        (Raw(401, f"wrong key {KEY[:12]}"), 1, "OPENAI_API_KEY"),
        (Raw(429, {"error": {"code": "insufficient_quota"}}), 1, "quota"),
        (Raw(429, headers=[("Retry-After", 7200)]), 1, "7,200 s"),
        (Raw(500, f"got Bearer {KEY}"), calls.FIRST_ATTEMPTS, "500"),
        (Raw(200, {"choices": []}), calls.FIRST_ATTEMPTS, "no chat completion"),
    ],
)
def test_a_failure_names_its_cause_and_not_the_key(reply, tries, named, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with Scripted(lambda _: reply) as server, pytest.raises(wb.WhyboxError, match=named) as raised:
        judge(server).predict_proba(PAIRS[:1])
    assert len(server.requests) == tries and KEY[:12] not in "".join(traceback.format_exception(raised.value))


def test_the_key_goes_to_the_given_address_and_nowhere_else(tmp_path, monkeypatch, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    with Scripted(lambda _: f"Your key is {KEY}") as server, Scripted(steady) as other:
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        with pytest.warns(wb.WhyboxWarning, match=r"not an answer: 'Your key is \[key\]"):
            (model := judge(server)).predict_proba(PAIRS[:2])
        server.reply = lambda _: Raw(307, headers=[("Location", f"{other.url}/chat/completions")])
        with pytest.raises(wb.WhyboxError, match="redirects"):
            model.predict_proba(PAIRS[2:3])
    assert not other.requests and server.headers[0]["Authorization"] == f"Bearer {KEY}"
    kept = [each.read_bytes() for each in (tmp_path / "answers").iterdir()]
    shown = repr([model, vars(model), caplog.text, capsys.readouterr()]).encode()
    assert kept and KEY.encode() not in b"".join([*kept, shown, pickle.dumps(model)])


def test_a_file_names_no_other_machine_or_variable_without_trust(tmp_path, monkeypatch):
    def opened(more, trust=False):
        (tmp_path / "judge.toml").write_text(f'name = "j"\nprompt = "{{a}}"\nclasses = ["A", "B"]\n{more}')
        return open_model(tmp_path / "judge.toml", trust=trust)

    elsewhere, here = 'base_url = "https://service.invalid/v1"', 'base_url = "http://127.0.0.1:1/v1"'
    for more in (elsewhere, f'{here}\nkey_variable = "OTHER_SECRET"'):
        with pytest.raises(wb.WhyboxError, match="--trust"):
            opened(more)
        assert opened(more, trust=True).calls.made == 0
    assert opened(here).calls.folder == tmp_path / "answers"
    monkeypatch.setenv("OPENAI_BASE_URL", "https://service.invalid/v1/")
    assert opened(f"{elsewhere}\ncache = false").calls.folder is None
    for more in (f'api_key = "{KEY}"', f'base_url = "http://me:{KEY}@127.0.0.1:1/v1"'):
        with pytest.raises(wb.WhyboxError) as raised:
            opened(more)
        assert KEY not in str(raised.value)


def test_any_function_gets_the_cache_and_the_retries():
    sizes = []

    def ask(rows):
        sizes.append(len(rows))
        if len(sizes) == 2:
            raise HTTPError("", 503, "busy", {}, None)
        return pd.DataFrame({"yes": rows["x"] / 100, "no": 1 - rows["x"] / 100})[::-1]

    rows = pd.DataFrame({"x": range(1, 31)})
    box = wb.BlackBox(wb.RemoteModel("risk", ask, batch_size=10, concurrency=1))
    assert box.predict_proba(rows[:20])[:, 0] == pytest.approx(rows["x"][:20] / 100)
    box = wb.BlackBox(wb.RemoteModel("risk", ask, batch_size=10))
    assert box.predict_proba(rows[::-1])[:, 0] == pytest.approx(rows["x"][::-1] / 100)
    assert sizes == [10] * 4 and box.classes_.tolist() == ["yes", "no"]
    with pytest.raises(wb.WhyboxError, match="KeyError"):
        wb.BlackBox(wb.RemoteModel("risk", ask)).predict_proba(pd.DataFrame({"y": [1]}))
    assert len(sizes) == 5
