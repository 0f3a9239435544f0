import asyncio
import json
import os
import signal
import subprocess
import sys
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO
from threading import Event

import jsonschema
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from product import pages
from serving.servers import TOKEN, Server, serving

import whybox as wb
from whybox.errors import warn
from whybox.io.writing import plain
from whybox.server import guard
from whybox.server.worker import Task, Worker


def records(X):
    return plain(X.reset_index().to_dict("records"))


def test_the_answers_are_the_librarys(table, scm, loans):
    X, rows = loans[:12], records(loans[:12])
    assert table.ask("explain", rows) == json.loads(scm.explain(X).to_json())
    reasons = table.ask("reasons", rows, against="declined", top=2)
    assert reasons and reasons == plain([*scm._reasons(X, "declined", 2, False).records()])
    advice = table.ask("recourse", rows, to="approved", options=2)
    assert advice and advice == plain([*scm.recourse(X, "approved", options=2).records()])
    why = wb.why(scm.model, X[:1], loans, constraints=scm.constraints)
    assert table.ask("why", rows[:1])[0]["sentence"] == why.sentence


def test_a_what_ifs_input_gets_its_score(table, scm, loans):
    found = table.ask("what-if", records(loans[:12]), changes={"late": "yes", "large loan": 0})
    edited = pd.DataFrame([each["input"] for each in found])
    assert (edited.share <= 0.5).all() and (edited.arrears == "yes").all()
    np.testing.assert_allclose([each["on_inputs"][1] for each in found], scm.model.model(edited))


def test_cells_are_read_as_a_files_are(table, loans):
    row = records(loans[:1])[0]
    typed = {name.upper(): str(cell) for name, cell in reversed(row.items())} | {"note": "not an input"}
    assert table.ask("explain", [typed]) == table.ask("explain", [row])


def test_texts_and_photographs(texts, photos):
    text = "The soup was awful. The waiter was kind 🙂"
    assert texts.ask("explain", [text]) == json.loads(texts.session.explainer.explain([text]).to_json())
    assert texts.ask("explain", [{"review": text}]) == texts.ask("explain", [text])
    assert texts.ask("why", [text])[0]["counterfactual"] == wb.why(pages.stars, text).counterfactual

    picture = pages.squares(2, 5)[1]
    Image.fromarray(picture).save(file := BytesIO(), "bmp")
    sent = [b64encode(file.getvalue()).decode()]
    assert (
        photos.ask("explain", sent)[0]["sentence"]
        == photos.session.explainer.explain(picture[None])[0].sentence
    )
    (grey,) = photos.ask("what-if", sent, changes={"colour": "grey"})
    pixels = np.array(Image.open(BytesIO(b64decode(grey["input"]))))
    assert (
        grey["before"][1] > 0.9 > 0.1 > grey["on_inputs"][1] == pytest.approx(pages.redness(pixels[None])[0])
    )


def test_rows_of_an_array(tmp_path):
    np.save(tmp_path / "X.npy", X := np.random.default_rng(0).random((80, 3)))
    scm = wb.ConceptSCM(lambda rows: rows[:, 0], n_bootstraps=3, random_state=0).fit(X, {"high": "`0` > 0.5"})
    with serving(scm, tmp_path / "X.npy") as server:
        assert server.ask("explain", X[:2].tolist()) == json.loads(scm.explain(X[:2]).to_json())
        assert server.call("/api/explain", {"inputs": [[1, 2], [3]]})[0] == 422
        assert server.call("/page/explained", {"row": "3"})[0] == 200


def test_a_request_names_no_path(photos):
    for sent in (str(photos.session.job.source / "1.png"), b64encode(b"no image").decode()):
        status, reply = photos.call("/api/explain", {"inputs": [sent]})
        assert status == 422 and "input 0" in reply["detail"] and "whybox-" not in reply["detail"]


@pytest.mark.parametrize(
    ("route", "cells", "asked", "cause"),
    [
        ("explain", {"income": "a lot"}, {}, "'income'"),
        ("explain", {"income": [1]}, {}, "'income'"),
        ("explain", {"home": "boat"}, {}, "'home' has 'boat'"),
        ("explain", {"home": None}, {}, "'home' has no value"),
        ("explain", {}, {"model": "other.py:f"}, "model"),
        ("explain", {}, {"inputs": [{"loan": 1}]}, "'price'"),
        ("explain", {}, {"inputs": []}, "at least 1"),
        ("explain", {}, {"inputs": [{}] * 1001}, "at most 1000"),
        ("what-if", {}, {"changes": {"lat": 1}}, "'late'"),
        ("reasons", {}, {"against": "\ud83d"}, "Unknown class"),
        ("recourse", {}, {"to": "granted"}, "'granted'"),
    ],
)
def test_a_bad_request_is_told_its_cause(table, loans, route, cells, asked, cause):
    status, reply = table.call(f"/api/{route}", {"inputs": [records(loans[:1])[0] | cells]} | asked)
    assert status == 422 and cause in reply["detail"]


@pytest.mark.parametrize("body", ["", "{", "[" * 100_000, b"\xff\xfe{", '{"inputs": NaN}'], ids=len)
def test_a_body_that_is_no_question_is_refused(table, body):
    assert table.call("/api/explain", body)[0] in (400, 422)


def test_the_server_outlives_its_models_failure_and_logs_no_input(table, loans, capfd):
    row = records(loans[:1])[0]
    status, reply = table.call("/api/explain", {"inputs": [row | {"income": 666}]})
    assert status == 502 and "the feature store is down" in reply["detail"]
    assert table.ask("explain", [row])
    assert capfd.readouterr() == ("", "")


def test_all_but_the_health_check_needs_the_token(table):
    assert table.call("/health", Authorization="") == (200, {"status": "ok"})
    for path in (
        "/",
        "/openapi.json",
        "/api/explain",
        "/page/report",
        f"/openapi.json?token={TOKEN}",
        "/?token=%C3%A9",
    ):
        for wrong in ("", "Bearer", f"Bearer {TOKEN}x", TOKEN):
            assert table.call(path, Authorization=wrong)[0] == 401
    assert table.call(f"/?token={TOKEN}", Authorization="")[0] == 200


def test_the_host_header_must_be_the_servers(table):
    hosts = {
        "localhost:9": 200,
        "[::1]:9": 200,
        "desk.example": 200,
        "other.example": 400,
        "localhost.example": 400,
    }
    assert {host: table.call("/health", Host=host)[0] for host in hosts} == hosts


def test_a_large_body_is_refused_whether_or_not_it_says_so(table):
    chunk, count = b" " * 2**20, guard.MOST_BYTES // 2**20 + 4
    for body in (chunk * count, iter([chunk] * count)):
        assert table.call("/api/explain", body) == (413, {"detail": guard.TOO_LARGE})


def test_the_description_fits_the_requests_and_the_replies(table, loans):
    described, body = table.call("/openapi.json")[1], {"inputs": records(loans[:6])}
    route = described["paths"]["/api/explain"]["post"]
    asked, answered = (
        e["content"]["application/json"]["schema"] | described
        for e in (route["requestBody"], route["responses"]["200"])
    )
    jsonschema.validate(body, asked)
    jsonschema.validate(table.call("/api/explain", body)[1], answered)
    with pytest.raises(jsonschema.ValidationError, match="price"):
        jsonschema.validate({"inputs": [{k: v for k, v in body["inputs"][0].items() if k != "price"}]}, asked)


def test_each_of_many_clients_gets_its_own_answer(table, scm, loans):
    rows = [row | {"income": 666} if at % 7 == 3 else row for at, row in enumerate(records(loans[:24]))]
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda row: table.call("/api/explain", {"inputs": [row]}), rows))
    for row, (status, reply), own in zip(
        rows, replies, json.loads(scm.explain(loans[:24]).to_json()), strict=True
    ):
        assert status == 502 if row["income"] == 666 else reply["explanations"] == [own]


def test_waiting_tasks_share_a_batch_but_no_warning_and_a_long_task_lets_them_in():
    worker, queued, batches = Worker(), Event(), []

    def doubled(inputs):
        batches.append(inputs)
        if 5 in inputs:
            warn("five")
        return [2 * each for each in inputs]

    async def clients():
        started = Event()
        long = asyncio.create_task(
            worker.do(lambda: (started.set(), queued.wait(), worker.attend(), len(batches))[-1], long=True)
        )
        await asyncio.to_thread(started.wait)
        asked = [([1], "a"), ([4], "b"), ([2, 3], "a"), ([5], "b")]
        quick = [asyncio.create_task(worker.answer(Task(doubled, *each))) for each in asked]
        await asyncio.sleep(0)
        queued.set()
        return await asyncio.gather(long, *quick)

    assert asyncio.run(clients()) == [([4], []), ([2], []), ([8], []), ([4, 6], []), ([10], ["five"])]
    assert batches == [[1, 2, 3], [4, 5], [4], [5]]


def test_the_command(tmp_path, whybox):
    X = pd.DataFrame({"debt": np.linspace(0, 1, 60).round(3)})
    (tmp_path / "model.py").write_text("def risk(rows):\n    return rows['debt']\n")
    wb.save(
        scm := wb.ConceptSCM(lambda rows: rows["debt"], n_bootstraps=3).fit(X, {"high": "debt > 0.5"}),
        tmp_path / "run.whybox",
    )
    X.to_csv(tmp_path / "rows.csv", index=False)
    arguments = [
        "serve",
        tmp_path / "run.whybox",
        tmp_path / "rows.csv",
        "--model",
        f"{tmp_path}/model.py:risk",
        "--port",
    ]
    environment = {name: each for name, each in os.environ.items() if name != "WHYBOX_TOKEN"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": environment}
    with subprocess.Popen([sys.executable, "-m", "whybox", *arguments, "0"], **pipes) as process:
        try:
            address, token = process.stdout.readline().strip().split("/?token=")
            port = int(address.removeprefix("http://127.0.0.1:"))
            status, reply = Server(port).call(
                "/api/explain", {"inputs": [{"debt": 0.731}]}, Authorization=f"Bearer {token}"
            )
            assert "Cannot listen" in whybox(*arguments, port).err
        finally:
            process.send_signal(signal.SIGINT)
        said = "".join(process.communicate(timeout=20))
    assert reply["explanations"][0]["sentence"] == scm.explain(pd.DataFrame({"debt": [0.731]}))[0].sentence
    assert (status, process.returncode, len(token) > 32) == (200, 130, True)
    assert "731" not in said and token not in said
