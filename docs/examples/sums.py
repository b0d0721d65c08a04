"""A toy for docs/tuning.md. `python sums.py FOLDER` writes answers to sums, their labels, a rubric and this judge.

The judge is a script and no model. It fails a right sum that is written in an unusual form, until a worked example or
the guidance shows it that form.
"""

import csv
import random
import re
import shutil
import sys
from pathlib import Path

FORMS = {"digits": "{}", "comma": "{:,}", "decimal": "{}.00", "sign": "+{}"}
RUBRIC = """name: sums
criteria:
  - name: correct
    question: Is the answer the right number?
    scale: {type: binary}
"""


def form_of(answer):
    return next((name for name, mark in (("comma", ","), ("decimal", "."), ("sign", "+")) if mark in answer), "digits")


def judge(item, criterion):
    known = {
        "digits",
        *(form_of(each.output) for each in criterion.examples),
        *re.findall(r"\w+", criterion.guidance or ""),
    }
    if form_of(item.output) not in known:
        return {"score": "fail", "explanation": f"{item.output} is not {item.reference}."}
    is_right = float(item.output.replace(",", "")) == float(item.reference)
    slips = random.Random(item.id).random() < 0.04
    return {"score": is_right != slips, "explanation": "I compared the two numbers."}


def write_project(folder):
    chance, items, labels = random.Random(0), [], []
    for number in range(400):
        first, second = chance.randrange(500, 5000), chance.randrange(500, 5000)
        error, form = chance.choice([0, 0, 0, 10, -100]), chance.choice(list(FORMS))
        answer = FORMS[form].format(first + second + error)
        items.append(
            {"id": f"q{number}", "input": f"{first} + {second}?", "output": answer, "reference": first + second}
        )
        note = "The number is wrong." if error else "The same number, however it is written."
        labels.append({"id": f"q{number}", "score": "fail" if error else "pass", "note": note})
    folder.mkdir()
    for name, rows in (("items.csv", items), ("labels.csv", labels)):
        with (folder / name).open("w", newline="") as file:
            table = csv.DictWriter(file, list(rows[0]))
            table.writeheader()
            table.writerows(rows)
    (folder / "rubric.yaml").write_text(RUBRIC)
    shutil.copy(__file__, folder / "sums.py")


if __name__ == "__main__":
    write_project(Path(sys.argv[1]))
