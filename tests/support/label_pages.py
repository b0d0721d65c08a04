"""Offline labelling pages for tests."""

import csv

from judgeaudit import sample_for_labelling
from tests.support.tables import rows, rubric

FIRST_CHOICE, SECOND_CHOICE = "#choices button:nth-child(1)", "#choices button:nth-child(2)"


def answers(size, score="pass", asked=None, **texts):
    """What `sample` and `audit` are given. Each answer's text is its id, unless `texts` has another."""
    scores = rows([score] * size)
    items = [{"id": row["id"], "output": row["id"]} | texts for row in scores]
    return {"scores": scores, "items": items, "rubric": asked or rubric()}


def page_of(folder, given, n=None):
    sample_for_labelling(n=n or len(given["scores"]), out=folder / "sheet.csv", page=folder / "page.html", **given)
    return folder / "page.html"


def table(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def labels_in(path):
    return {row["id"]: row["score"] for row in table(path) if row["score"]}
