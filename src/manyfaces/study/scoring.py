"""Turns answers into the figures of a report."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from manyfaces.evaluation import intervals
from manyfaces.study import paper, statistics
from manyfaces.study.answers import Answer
from manyfaces.study.plan import GENERATED, ORIGINS, REAL, Plan

BREAK = 60  # seconds; any more on one face was a break
CONFUSED = 6  # faces of each origin


class Ratings:
    """All answers about the faces of one origin."""

    def __init__(self, plan: Plan, answers: Sequence[Answer], origin: str) -> None:
        self.faces = {face.name: face for face in plan.faces if face.origin == origin}
        self.questions, self.answers = plan.questions, [answer for answer in answers if answer.face in self.faces]
        seen = [self.faces[answer.face] for answer in self.answers]
        self.raters = np.array([answer.participant for answer in self.answers], str)
        clusterings = [np.array([face.name for face in seen], str), self.raters]
        if origin == GENERATED and plan.settings["same_people"]:
            clusterings.append(np.array([face.source["seed"] for face in seen]))
        self.truth, self.hits = {}, {}
        self.votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for name in plan.questions:
            self.truth[name] = np.array([face.truth[name] for face in seen], str)
            chosen = np.array([answer.choices[name] for answer in self.answers], str)
            self.hits[name] = statistics.Hits(chosen == self.truth[name], clusterings)
            for answer in self.answers:
                self.votes[answer.face, name][answer.choices[name]] += 1

    def rate(self, question: str, where: Mapping[str, str]) -> intervals.Estimate:
        chosen = np.ones(len(self.answers), bool)
        for name, group in where.items():
            chosen &= self.truth[name] == group
        return self.hits[question].rate(chosen)

    def agreement(self, question: str) -> dict[str, intervals.Estimate]:
        choices = self.questions[question]
        return statistics.agreement(np.array([[self.votes[face, question][c] for c in choices] for face in self.faces]))

    def confused(self) -> list[dict[str, Any]]:
        """The faces that are most surely mistaken, each with its worst question."""
        mistakes: list[dict[str, Any]] = []
        for (name, question), votes in self.votes.items():
            truth = self.faces[name].truth
            if wrong := [choice for choice, _ in votes.most_common() if choice != truth[question]]:
                rate = intervals.rate([choice != truth[question] for choice in votes.elements()])
                mistakes.append(
                    {"face": name, "truth": truth, "question": question, "taken_for": wrong[0], "wrong": rate}
                )
        worst: dict[str, dict[str, Any]] = {}
        for mistake in sorted(mistakes, key=lambda mistake: (-mistake["wrong"].low, mistake["face"])):
            worst.setdefault(mistake["face"], mistake)
        return [*worst.values()][:CONFUSED]


def figures(plan: Plan, answers: Sequence[Answer]) -> dict[str, Any]:
    ratings, questions = {origin: Ratings(plan, answers, origin) for origin in ORIGINS}, plan.questions

    def scores(where: Mapping[str, str]) -> dict[str, Any]:
        found = {}
        for name in questions:
            ours = {origin: ratings[origin].rate(name, where) for origin in ORIGINS}
            theirs = {origin: paper.share(name, origin, where) for origin in ORIGINS}
            found[name] = {**ours, "difference": statistics.difference(ours[GENERATED], ours[REAL]), "paper": theirs}
        return found

    cells = (dict(zip(questions, cell, strict=True)) for cell in itertools.product(*questions.values()))
    return {
        "study": {"id": plan.id, "faces": len(plan.faces), **plan.settings},
        "answers": len(answers),
        "overall": scores({}),
        "groups": {name: {group: scores({name: group}) for group in groups} for name, groups in questions.items()},
        "cells": {"_".join(cell.values()): scores(cell) for cell in cells},
        "confused": {origin: ratings[origin].confused() for origin in ORIGINS},
        "agreement": {name: {origin: ratings[origin].agreement(name) for origin in ORIGINS} for name in questions},
        **_people(plan, answers, ratings),
    }


def _seconds(answers: Sequence[Answer]) -> list[float]:
    return [min(answer.milliseconds / 1000, BREAK) for answer in answers]


def _people(plan: Plan, answers: Sequence[Answer], ratings: Mapping[str, Ratings]) -> dict[str, Any]:
    """Each participant's own figures, and the time that they took."""
    truth = {face.name: face.truth for face in plan.faces}
    people: list[dict[str, Any]] = []
    for name, run in itertools.groupby(answers, lambda answer: answer.participant):
        own = list(run)
        scores = {q: intervals.rate([a.choices[q] == truth[a.face][q] for a in own]) for q in plan.questions}
        people.append({"name": name, "answers": len(own), "minutes": sum(_seconds(own)) / 60, "scores": scores})
    minutes = intervals.mean([person["minutes"] for person in people if person["answers"] == len(truth)])
    time = {
        "minutes": minutes,
        "seconds": {origin: intervals.mean(_seconds(r.answers), r.raters) for origin, r in ratings.items()},
        "paper_minutes": paper.MINUTES,
    }
    return {"participants": people, "finished": minutes.n, "time": time}
