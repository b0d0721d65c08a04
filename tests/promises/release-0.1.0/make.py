"""How release 0.1.0 (d16dc34) wrote this folder. Its files must stay as that release left them.

Usage: python make.py JUDGEAUDIT, in a folder that holds only this script, scripted.py and rubric.yaml.
The items are made up, and the sheets are filled in by rule, so they count as model-labelled.
"""

import csv
import json
import random
import subprocess
import sys
from pathlib import Path

JUDGE = "--judge python:scripted:judge --name sums --run run.db"
JURY = "score items.csv --rubric rubric.yaml --run jury/run.db --judge"
CALIBRATE = "calibrate jury/run.db --human jury/stratified.csv --max-error 0.15"
ASKED = {
    "audit": "audit run.db --human random.csv",
    "audit of the export": "audit scores.csv --human random.csv",
    "vouched comparison": "compare run.db --baseline old --audit audit.json",
    "corrected comparison": "compare run.db --baseline old --human random.csv",
    "stratified audit": "audit jury/run.db --human jury/stratified.csv",
    "audit of the routed table": "audit jury/routed.csv --human jury/stratified.csv",
    "audit with the abstained sheet": "audit jury/routed.csv --human jury/abstained.csv",
    "merge": "merge jury/routed.csv --human jury/abstained.csv --out merged.csv",
}
KEPT = {
    *("judge", "criterion", "verdict", "code", "value", "low", "high", "n", "helped", "label_design", "vouched_by"),
    *("half", "use", "earlier", "baseline", "candidate"),
}


def figures(node, path="", whole=False):
    """The verdicts, estimates and counts of a result, by their paths. Sentences are left out."""
    found = {}
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        if key in ("lowest", "disagreements"):  # These are examples, and other ones would do as well.
            continue
        if isinstance(child, dict | list):
            found |= figures(child, f"{path}{key}.", whole or key == "counts")
        elif (
            child is not None and " " not in str(child) and (whole or key in KEPT or (not path and type(child) is int))
        ):
            found[f"{path}{key}"] = child
    return found


def run(command):
    print(command)
    return subprocess.run([sys.argv[1], *command.split(), "--json"], check=True, stdout=subprocess.PIPE).stdout


def write(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def items():
    chance = random.Random(0)
    for case in range(60):
        a, b, sign = case + 20, chance.randrange(3, 10), "++-+*"[case % 5]
        right = {"+": a + b, "-": a - b, "*": a * b}[sign]
        for system, skill in (("old", 0.3), ("new", 0.7)):
            is_right = chance.random() < skill
            yield {
                "id": f"{system}{case}",
                "case": f"c{case}",
                "system": system,
                "input": f"{a} {sign} {b}?",
                "output": right if is_right else right + 1,
                "reference": right,
                "mock_quality": 0.75 if is_right else 0.25,
            }


def draw(scores, sheet, flags):
    run(f"sample {scores} --out {sheet} {flags}")
    with Path(sheet).open(newline="", encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    write(sheet, [row | {"score": "pass" if row["output"] == row["reference"] else "fail"} for row in rows])


def main():
    write("items.csv", list(items()))
    run(f"score items.csv --rubric rubric.yaml {JUDGE}")
    draw("run.db", "random.csv", "--n 110")
    given = {"tune": run(f"tune items.csv --rubric rubric.yaml {JUDGE} --human random.csv --out tuned.yaml")}
    run(f"score items.csv --rubric tuned.yaml {JUDGE}")
    run("export run.db --out scores.csv")
    Path("audit.json").write_bytes(run(ASKED["audit"]))

    Path("jury").mkdir()
    run(f"{JURY} mock:noise=0.25,seed=1 --name first --probabilities")
    run(f"{JURY} mock:noise=0.3,leniency=0.1,seed=2 --name second --probabilities")
    draw("jury/run.db", "jury/stratified.csv", "--n 80 --stratify --judge second")
    given["calibrate"] = run(f"{CALIBRATE} --out jury/routed.csv --save jury/recipe.json")
    draw("jury/routed.csv", "jury/abstained.csv", "--n 10 --abstained --items items.csv")
    run("calibrate jury/run.db --recipe jury/recipe.json --out applied.csv")
    with Path("applied.csv").open(newline="", encoding="utf-8-sig") as file:
        write(
            "jury/applied.csv", [{key: row[key] for key in ("id", "status", "score")} for row in csv.DictReader(file)]
        )

    given |= {name: run(command) for name, command in ASKED.items()}
    expected = {name: {"command": ASKED.get(name), "figures": figures(json.loads(out))} for name, out in given.items()}
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    for name in ("applied.csv", "merged.csv"):
        Path(name).unlink()


if __name__ == "__main__":
    main()
