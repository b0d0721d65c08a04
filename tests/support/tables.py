"""Small tables for tests."""

import csv
import json
from collections import namedtuple
from pathlib import Path
from tempfile import TemporaryDirectory

from judgeaudit import audit_judge, sample_for_labelling
from judgeaudit.evidence.build import build_evidence

BINARY = {"type": "binary"}
FIVE = {"type": "ordinal", "min": 1, "max": 5}
PAIRWISE = {"type": "pairwise"}


def rubric(scale=BINARY, **criterion):
    return {"name": "test", "criteria": [{"name": "quality", "question": "Good?", "scale": scale, **criterion}]}


def rows(scores, **columns):
    """A row for each score. A column is one value for all rows, or a sequence."""
    return [
        {"id": f"i{i:05}", "score": score} | {k: v if isinstance(v, str | int) else v[i] for k, v in columns.items()}
        for i, score in enumerate(scores)
    ]


def by_rater(*raters):
    return [row for number, labels in enumerate(raters) for row in rows(labels, rater=f"r{number}")]


def items(lengths, **columns):
    return [
        {k: v for k, v in row.items() if k != "score"}
        for row in rows(lengths, output=["x" * int(n) for n in lengths], **columns)
    ]


def audit_one(judge, human=None, scale=BINARY, criterion=None, **options):
    """The audit of one judge on one criterion. Scores are given as rows or as plain values."""
    judge, human = (side if side is None or isinstance(side[0], dict) else rows(side) for side in (judge, human))
    return audit_judge(judge, human, rubric=rubric(scale, **(criterion or {})), **options).judges[0].criteria[0]


def codes(audit):
    return [reason.code for reason in audit.reasons]


def write(path, records):
    path = Path(path)
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(record, default=lambda x: x.item()) + "\n" for record in records))
        return path
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for record in records for key in record)))
        writer.writeheader()
        writer.writerows(records)
    return path


def audit_shared(folder, **options):
    files = {"items": folder / "items.jsonl", "rubric": folder / "rubric.yaml"}
    return audit_judge(folder / "judge.csv", folder / "human.csv", **files, **options)


def read(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def drawn_sheet(scores, n, **options):
    """The rows of a sheet that `sample` wrote."""
    with TemporaryDirectory() as folder:
        sample_for_labelling(scores, n, Path(folder, "sheet.csv"), **options)
        return read(Path(folder, "sheet.csv"))


AsRead = namedtuple("AsRead", "scores labels")


def as_read(sources):
    """The scores and every label as the readers gave them, before any label is found ineligible."""
    evidence = build_evidence(sources)
    return AsRead(evidence.scores, evidence._labels)
