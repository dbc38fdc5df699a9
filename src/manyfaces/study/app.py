"""The participants' page and its API. A link's key opens one thing: its holder's next face."""

import base64
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Query, Request

from manyfaces.errors import DataError
from manyfaces.output import sheets
from manyfaces.study.answers import Answers, Participant
from manyfaces.web import site

PAGE = Path(__file__).parent / "page"
LONGEST = 86_400_000  # milliseconds that one face may be said to have taken


def create(answers: Answers, public: bool = False) -> FastAPI:
    plan, api = answers.plan, APIRouter()
    for face in plan.faces:
        if not face.path(answers.folder).is_file():
            raise DataError(f"{face.path(answers.folder)} is missing")
    questions = [
        {"name": name, "label": sheets.title(name), "choices": [{"name": c, "label": sheets.title(c)} for c in choices]}
        for name, choices in plan.questions.items()
    ]

    def holder(authorization: Annotated[str, Header()] = "") -> Participant:
        with _reported():
            participant = answers.holder(authorization.removeprefix("Bearer "))
        if not participant:
            raise HTTPException(403, "this link is not one of this study's")
        return participant

    def state(participant: Participant) -> dict[str, Any]:
        image = None
        if participant.done < len(plan.faces):
            content = plan.order(participant.key)[participant.done].path(answers.folder).read_bytes()
            image = f"data:image/png;base64,{base64.b64encode(content).decode()}"
        progress = {"done": participant.done, "total": len(plan.faces)}
        return {"name": participant.name, "questions": questions, **progress, "image": image}

    @api.get("/next")
    def next_face(participant: Annotated[Participant, Depends(holder)]) -> dict[str, Any]:
        return state(participant)

    @api.post("/answer")
    def answer(
        request: Request,
        participant: Annotated[Participant, Depends(holder)],
        place: int,
        milliseconds: Annotated[int, Query(ge=0)],
    ) -> dict[str, Any]:
        choices = {name: request.query_params.get(name, "") for name in plan.questions}
        with _reported():
            kept = answers.record(participant, place, choices, min(milliseconds, LONGEST))
        return state(holder(participant.key)) | {"kept": kept}

    return site.create("the study", api, PAGE, public)


@contextmanager
def _reported() -> Iterator[None]:
    """A fault of the database goes to the terminal: its message holds a path, and only the organiser can mend it."""
    try:
        yield
    except DataError as error:
        logging.getLogger(__name__).error("error: %s", error)
        raise HTTPException(503, "the study cannot store answers just now; please tell its organiser") from error
