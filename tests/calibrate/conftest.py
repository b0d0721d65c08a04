import csv
from pathlib import Path

import numpy as np
import pytest


class Judges:
    """Tables from judges and a rater who see each answer's quality through noise."""

    def __init__(self, size=400, seed=0):
        self.random = np.random.default_rng(seed)
        self.quality = self.random.normal(size=size)
        self.ids = [f"{seed}-{number}" for number in range(size)]

    def view(self, noise):
        return self.quality + self.random.normal(0, noise, len(self.ids))

    def rows(self, values, **columns):
        return [{"id": each, "score": value, **columns} for each, value in zip(self.ids, values, strict=True)]

    def passes(self, noise=0.0, **columns):
        return self.rows(np.where(self.view(noise) > 0, "pass", "fail"), **columns)

    def stars(self, noise=0.0, shift=0.0, **columns):
        return self.rows((3 + shift + self.view(noise)).round().clip(1, 5), **columns)

    def jury(self, count=5, noise=0.9):
        return [row for number in range(count) for row in self.passes(noise, judge=f"j{number}")]


@pytest.fixture
def judges():
    return Judges


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table():
    def table(path):
        with Path(path).open(encoding="utf-8-sig") as file:
            return {row["id"]: row for row in csv.DictReader(file)}

    return table
