"""The job in docs/guide.md. `python sums.py FOLDER` writes answers to sums, their labels, a rubric and this judge.

The labels are computed. The judge is a script and no model. It fails a right sum that is written in an unusual form,
until a worked example or the guidance shows it that form.
"""

import csv
import random
import re
import shutil
import sys
from datetime import date, timedelta
from pathlib import Path

FORMS = {"digits": "{}", "comma": "{:,}", "decimal": "{}.00", "sign": "+{}"}
LATER_FORMS = {**FORMS, "equals": "= {}"}
MARKS = {"comma": ",", "decimal": ".", "sign": "+", "equals": "="}
RUBRIC = """name: sums
criteria:
  - name: correct
    question: Is the answer the right number?
    scale: {type: binary}
"""


def form_of(answer):
    return next((name for name, mark in MARKS.items() if mark in answer), "digits")


def judge(item, criterion):
    known = {
        "digits",
        *(form_of(each.output) for each in criterion.examples),
        *re.findall(r"\w+", criterion.guidance or ""),
    }
    if form_of(item.output) not in known:
        return {"score": "fail", "explanation": f"{item.output} is not {item.reference}."}
    is_right = float(item.output.replace(",", "").lstrip("=")) == float(item.reference)
    slips = random.Random(item.id).random() < 0.04
    return {"score": is_right != slips, "explanation": "I compared the two numbers."}


def answer_a_sum(name, wrong_share=0.4, forms=FORMS, case=None):
    """An item and its label. Answers to one case are to the same sum."""
    terms, chance = random.Random(f"sum {case or name}"), random.Random(f"answer {name}")
    first, second = terms.randrange(500, 5000), terms.randrange(500, 5000)
    error = chance.choice([10, -100]) if chance.random() < wrong_share else 0
    answer = chance.choice(list(forms.values())).format(first + second + error)
    item = {"id": name, "input": f"{first} + {second}?", "output": answer, "reference": first + second}
    note = "The number is wrong." if error else "The same number, however it is written."
    return item, {"id": name, "score": "fail" if error else "pass", "note": note}


def two_versions():
    """Two answers to each of 200 sums, of which the first 100 are labelled."""
    items, labels = [], []
    for number in range(200):
        for system, wrong_share in (("v1", 0.4), ("v2", 0.2)):
            item, label = answer_a_sum(f"{system}-{number}", wrong_share, case=f"c{number}")
            items.append({**item, "system": system, "case": f"c{number}"})
            if number < 100:
                labels.append(label)
    return items, labels


def ten_weeks():
    """200 answers a week, of which 60 are labelled. A new form comes in with the seventh week."""
    items, labels = [], []
    for week in range(10):
        for number in range(200):
            item, label = answer_a_sum(f"w{week}-{number}", 0.2, FORMS if week < 6 else LATER_FORMS)
            items.append({**item, "time": date(2026, 3, 2) + timedelta(weeks=week, days=number % 7)})
            if number < 60:
                labels.append(label)
    return items, labels


def write_project(folder):
    items, labels = zip(*(answer_a_sum(f"q{number}") for number in range(400)), strict=True)
    versions, version_labels = two_versions()
    live_items, live_labels = ten_weeks()
    tables = {
        "items.csv": items,
        "labels.csv": labels,
        "versions.csv": versions,
        "version-labels.csv": version_labels,
        "live.csv": live_items,
        "live-labels.csv": live_labels,
    }
    folder.mkdir()
    for name, rows in tables.items():
        with (folder / name).open("w", newline="") as file:
            table = csv.DictWriter(file, list(rows[0]))
            table.writeheader()
            table.writerows(rows)
    (folder / "rubric.yaml").write_text(RUBRIC)
    shutil.copy(__file__, folder / "sums.py")


if __name__ == "__main__":
    write_project(Path(sys.argv[1]))
