"""The routes that answer in JSON, with what the library gives."""

import json
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from inspect import signature
from types import GenericAlias
from typing import Annotated, Any

import numpy as np
import pandas as pd
from fastapi import FastAPI, Response
from pydantic import BaseModel, ConfigDict, Field, create_model

from whybox.errors import encodable
from whybox.io.roles import Rows
from whybox.io.writing import plain
from whybox.results.reasons import decisions
from whybox.results.recourse import MOST_OPTIONS
from whybox.server.session import Session
from whybox.server.worker import Task
from whybox.workflows.streaming import what_if_line

MOST_SEARCHED = 10  # inputs of `why`, which makes hundreds of calls for each
Value = str | bool | int | float
ARGUMENTS: dict[str, Any] = {
    "changes": (dict[str, Value], Field(description="A value for each concept that is set.")),
    "against": (Value, Field(description="The adverse decision.")),
    "top": (int, Field(4, ge=1, le=100, description="The most reasons for one input.")),
    "to": (Value, Field(description="The decision to reach.")),
    "options": (int, Field(1, ge=1, le=MOST_OPTIONS, description="The most ways for one input.")),
}


class Answer(BaseModel):
    model_config = ConfigDict(extra="allow")
    row: Annotated[Value | None, Field(description="The input's id, or else its position in the request.")]
    sentence: str


class Refusal(BaseModel):
    detail: str


REFUSALS = {
    400: "The Host header names another server, or the body cannot be parsed.",
    401: "The token is missing or wrong.",
    413: "The body is too large.",
    422: "The request is at fault.",
    502: "The model failed.",
}


def explanations(session: Session, rows: Rows) -> Any:
    """Say why the model answered as it did, for each input."""
    return (each.to_dict() for each in _result(session, rows, "explain"))


def what_ifs(session: Session, rows: Rows, changes: dict[str, Any]) -> Any:
    """Give the model's answer on each input, had its concepts been otherwise."""
    found = session.explainer.what_if(rows.X, changes, **rows.known)
    edited = [None] * len(found) if found.inputs is None else session.reader.written(found.inputs)
    measured = ("before", "after", "lower", "upper", "on_inputs", "achieved", "mean_of")
    for at, concepts in enumerate(found.concepts.to_dict("records")):
        yield {
            "row": at,
            "sentence": what_if_line(found, at).partition(": ")[2],
            "classes": found.classes,
            **{name: each[at] for name in measured if (each := getattr(found, name)) is not None},
            "concepts": concepts,
            "input": edited[at],
            "measured_on": found.measured_on,
        }


def reasons(session: Session, rows: Rows, against: Value, top: int) -> Any:
    """Give the principal reasons for each adverse decision. Other inputs have no entry."""
    return _result(session, rows, "_reasons", against=against, top=top, keep_empty=False).records()


def recourse(session: Session, rows: Rows, to: Value, options: int) -> Any:
    """Give the smallest changes that turn the decision, for each row that lacks the wanted one."""
    return _result(session, rows, "recourse", to=to, options=options).records()


def why(session: Session, rows: Rows) -> Any:
    """Find the smallest edit of each input that turns the decision, without the run's concepts."""
    for at in range(len(rows.X)):
        found = session.why(rows.take(np.array([at])).X)
        edited = session.reader.written(found.edited.for_user())[0] if found.counts else None
        yield {"row": at, **json.loads(found.to_json()), "counterfactual": edited}


ROUTES: dict[str, Callable[..., Any]] = {
    "explain": explanations,
    "what-if": what_ifs,
    "reasons": reasons,
    "recourse": recourse,
    "why": why,
}


def add_routes(app: FastAPI, session: Session) -> None:
    """A body has `inputs` and its function's arguments. A reply lists answers under the function's name."""
    for path, verb in ROUTES.items():
        name, most = path.title().replace("-", ""), MOST_SEARCHED if verb is why else session.reader.most
        asked: Any = {
            "inputs": (GenericAlias(list, session.reader.type), Field(min_length=1, max_length=most))
        }
        asked |= {key: each for key, each in ARGUMENTS.items() if key in signature(verb).parameters}
        body = create_model(name, __config__=ConfigDict(extra="forbid"), **asked)
        fields: Any = {verb.__name__: (list[Answer], ...), "warnings": (list[str], ...)}
        app.add_api_route(
            f"/api/{path}",
            _endpoint(session, body, verb),
            methods=["POST"],
            name=path,
            operation_id=path,
            description=verb.__doc__,
            response_model=create_model(f"{name}Reply", **fields),
            responses={code: {"model": Refusal, "description": each} for code, each in REFUSALS.items()},
            openapi_extra={"security": [{"token": []}]},
        )


def described(general: dict[str, Any], session: Session) -> dict[str, Any]:
    """The OpenAPI description, with the run's own decisions, and its concepts under their present names."""
    parts, explainer = general["components"], session.explainer
    parts["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    values = {name: {"enum": plain(each)} for name, each in explainer.concept_values_.items()}
    parts["schemas"]["WhatIf"]["properties"]["changes"] |= {
        "properties": values,
        "additionalProperties": False,
    }
    for question, name in (("Reasons", "against"), ("Recourse", "to")):
        parts["schemas"][question]["properties"][name]["enum"] = plain(decisions(explainer._output))
    return general


def _endpoint(session: Session, body: Any, verb: Callable[..., Any]) -> Callable[..., Any]:
    async def endpoint(request: body) -> Response:
        asked = {name: each for name, each in request if name != "inputs"}
        question = verb, repr(asked), session.reader.form(request.inputs)
        task = Task(partial(_answers, session, partial(verb, **asked)), request.inputs, question)
        results, warnings = await session.worker.answer(task)
        answers = [{"row": at} | each for at, each in enumerate(results) if each]
        text = json.dumps({verb.__name__: answers, "warnings": warnings}, ensure_ascii=False)
        return Response(encodable(text), media_type="application/json")

    return endpoint


def _answers(session: Session, verb: Callable[..., Any], inputs: list[Any]) -> list[Any]:
    """An answer or None for each input. It has a `row` only if the input has an id."""
    answers: list[Any] = [None] * len(inputs)
    with session.opened(inputs) as rows:
        for each in verb(session, rows):
            at = each.pop("row")
            answers[at] = plain(each if rows.ids is None else {"row": rows.ids.iloc[at]} | each)
    return answers


def _result(session: Session, rows: Rows, method: str, **arguments: Any) -> Any:
    """The command line's own, with positions for ids."""
    job = replace(session.job, method=method, arguments=arguments)
    return job.answer(session.explainer, rows._replace(ids=pd.Series(range(len(rows.X)))))
