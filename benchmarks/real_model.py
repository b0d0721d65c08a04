"""Takes a real judge round the loop on NQ301: score, audit, calibrate, compare and tune.

Run `python -m benchmarks.real_model --judge ollama:MODEL --folder DIR`, with the folder of public data in
JUDGEAUDIT_DATA. The same command resumes, and each step leaves its report in DIR. docs/real-model.md has the method.
"""

import argparse
import csv
import json
import os
import random
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from benchmarks.markdown import print_table
from judgeaudit import (
    JudgeAuditError,
    audit_judge,
    calibrate_judge,
    compare_systems,
    export_scores,
    sample_for_labelling,
    score_items,
    tune_rubric,
)

RUBRIC = "short-answer"
BASELINE, CANDIDATE = "instructgpt-zeroshot", "instructgpt-fewshot"
COLUMNS = ("id", "input", "output", "reference", "system", "group")
MAX_ERROR = 0.15
QUESTIONS_A_LABELLED_ONE = 3


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [json.loads(line) for line in file] if path.suffix == ".jsonl" else list(csv.DictReader(file))


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def drawn_answers(data, questions):
    """Both systems' answers to a seeded draw of questions. A larger draw holds a smaller one, so it pays once."""
    by_question = defaultdict(list)
    for item in read_rows(data / "items.jsonl"):
        if item["system"] in (BASELINE, CANDIDATE):
            by_question[item["group"]].append({column: item[column] for column in COLUMNS})
    answered_by_both = sorted(question for question, answers in by_question.items() if len(answers) == 2)
    random.Random(0).shuffle(answered_by_both)
    return [item for question in answered_by_both[:questions] for item in by_question[question]]


def majority_labels(data, items):
    """A third rater saw mostly the answers on which two differed, so the majority is the data's final label."""
    votes = defaultdict(list)
    for row in read_rows(data / "human.csv"):
        votes[row["id"]].append(int(row["score"]))
    return [
        {"id": item["id"], "score": "pass" if statistics.mean(votes[item["id"]]) > 0.5 else "fail"} for item in items
    ]


def figure(estimate, form=".2f"):
    if not estimate.defined:
        return f"undefined, since {estimate.reason}"
    return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


def gain(result):
    if not result.gain.defined:
        return figure(result.gain)
    change = f"{result.before.value:.2f} to {result.after.value:.2f}, a gain of {figure(result.gain, '+.2f')}"
    return f"{change} on {result.gain.n} answers; {'helped' if result.helped else 'no gain shown'}"


class Loop:
    """Each step yields its rows of the table."""

    def __init__(self, data, options):
        self.options, self.folder = options, options.folder
        self.folder.mkdir(parents=True, exist_ok=True)
        answers = drawn_answers(data, options.questions)
        labels = majority_labels(data, answers)
        # A blind sheet hides the ids, so it is filled in by its texts.
        self.label_of = {
            (item["input"], item["output"]): row["score"] for item, row in zip(answers, labels, strict=True)
        }
        self.labelled_questions = len(answers) // 2 // QUESTIONS_A_LABELLED_ONE
        self.items = write_rows(self.folder / "items.jsonl", answers)
        self.labels = write_rows(self.folder / "labels.jsonl", labels)
        self.run = self.folder / "run.db"
        chosen = {name: getattr(options, name) for name in ("base_url", "concurrency", "max_tokens")}
        self.asking = {"temperature": 0, "probabilities": True, "progress": True, **chosen}

    def reported(self, name, result):
        (self.folder / f"{name}.md").write_text(result.to_markdown(), encoding="utf-8")
        return result

    def exported(self):
        export_scores(self.run, self.folder / "scores.jsonl", force=True)
        return read_rows(self.folder / "scores.jsonl")

    def score(self):
        result = score_items(self.items, RUBRIC, self.options.judge, self.run, **self.asking)
        print(*result.notes, sep="\n", file=sys.stderr)
        if {row["id"] for row in self.exported()} - {row["id"] for row in read_rows(self.items)}:
            sys.exit(f"{self.run} has scores of more questions than these. Raise --questions, or give a new --folder.")
        failures = "".join(f"; {each.count} {each.status}" for each in result.failures)
        yield "Answers scored", f"{result.scored} of {result.judgments}{failures}"
        yield "Scores with probabilities", sum(bool(row.get("probabilities")) for row in self.exported())

    def audit(self):
        (judge,) = self.reported("audit", audit_judge(self.run, self.labels)).judges
        (found,) = judge.criteria
        yield "Verdict on the judge", f"`{found.verdict}`"
        yield "Kappa", figure(found.agreement.kappa)
        yield "Right answers that it passes", figure(found.agreement.tpr, ".0%")
        yield "Wrong answers that it fails", figure(found.agreement.tnr, ".0%")

    def calibrate(self):
        """Each labelled answer is scored by a fit that never saw its question's labels."""
        columns = ("id", "criterion", "judge", "score", "status")
        bare = [{column: row[column] for column in columns} for row in self.exported()]
        (found,) = calibrate_judge(bare, self.labels, items=self.items, rubric=RUBRIC).criteria
        yield "Kappa, from the scores alone", gain(found)
        (found,) = self.reported("calibrate", calibrate_judge(self.run, self.labels)).criteria
        yield "Kappa, with probabilities", gain(found)
        yield "Verdict on the calibrated judge", f"`{found.verdict}`"
        (found,) = self.reported("route", calibrate_judge(self.run, self.labels, max_error=MAX_ERROR)).criteria
        error = f", with an error of {figure(found.routing.error, '.0%')}" if found.routing.share else ""
        yield f"Answers that it can decide with at most {MAX_ERROR:.0%} wrong", f"{found.routing.share:.0%}{error}"

    def compare(self):
        labels = read_rows(self.labels)
        (people,) = compare_systems(
            labels, baseline=BASELINE, items=self.items, rubric=RUBRIC, strict=False
        ).comparisons
        (alone,) = self.reported("compare", compare_systems(self.run, baseline=BASELINE)).comparisons
        for name, found in ("all of people's labels", people), ("the judge alone", alone):
            rates = f"{found.baseline_score.value:.1%} to {found.candidate_score.value:.1%}"
            yield f"Pass rate by {name}", f"{rates}, a change of {figure(found.difference, '+.1%')}; `{found.verdict}`"
        draws = [self.corrected(seed) for seed in range(self.options.draws)]
        first, truth = draws[0], people.difference.value
        rates = f"{figure(first.baseline_corrected, '.0%')} to {figure(first.candidate_corrected, '.0%')}"
        change = f"{rates}, a change of {figure(first.corrected, '+.1%')}; `{first.verdict}`"
        yield f"Pass rate corrected by the labels of {self.labelled_questions} questions", change
        held = sum(each.corrected.defined and each.corrected.low <= truth <= each.corrected.high for each in draws)
        yield "Draws of those labels whose interval holds people's change", f"{held} of {len(draws)}"
        alike = sum(each.verdict == people.verdict for each in draws)
        yield "Draws that give people's verdict", f"{alike} of {len(draws)}"

    def corrected(self, seed):
        """Compare with labels on some of the questions, drawn as a user would draw them."""
        sheet = sample_for_labelling(self.run, 2 * self.labelled_questions, paired=True, seed=seed)
        filled = [row | {"score": self.label_of[row["input"], row["output"]]} for row in sheet.to_rows()]
        result = compare_systems(self.run, baseline=BASELINE, human=filled)
        return (result if seed else self.reported("compare-with-labels", result)).comparisons[0]

    def tune(self):
        """The gain is measured on the test half, which the search never reads."""
        options = self.options
        # The questions are in random order, so the first ones are a fair draw, which more scoring leaves as it is.
        drawn = slice(options.tune_questions and 2 * options.tune_questions)
        items, labels = (read_rows(each)[drawn] for each in (self.items, self.labels))
        search = {"rounds": options.rounds, "writer": options.writer, "out": self.folder / "tuned.yaml"}
        result = tune_rubric(items, RUBRIC, options.judge, labels, self.run, **search, **self.asking)
        (found,) = self.reported("tune", result).criteria
        yield "Wordings tried", found.candidates
        yield "Kappa on the test half", gain(found) if found.examples or found.guidance else found.finding


STEPS = ("score", "audit", "calibrate", "compare", "tune")


def parsed(arguments):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_model", description=__doc__.partition("\n")[0])
    add = parser.add_argument
    add("--judge", required=True, help="The model, as `judgeaudit score` names it.")
    add("--folder", required=True, type=Path, help="Where to keep the run file and the reports.")
    add("--questions", type=int, default=150, help="How many questions to draw, of 300. Each has two answers.")
    add("--draws", type=int, default=20, help="How many times to draw the labels that correct the comparison.")
    add("--rounds", type=int, default=1, help="The rounds of tuning. With 0, it stops before tuning.")
    add("--tune-questions", type=int, help="Tune on only this many of the questions. Default: all.")
    add("--writer", help="A model that drafts guidance while tuning.")
    add("--base-url", help="The address of your own server.")
    add("--concurrency", type=int, default=1, help="The most calls at once. One suits a local server's cache.")
    add("--max-tokens", type=int, default=200, help="The longest reply. A model that reasons needs far more.")
    options = parser.parse_args(arguments)
    if not os.environ.get("JUDGEAUDIT_DATA"):
        parser.error("Set JUDGEAUDIT_DATA to the folder of public data, which holds nq301.")
    if options.draws < 1:
        parser.error("--draws must be 1 or more.")
    return options


def main(arguments=None):
    options = parsed(arguments)
    loop, rows = Loop(Path(os.environ["JUDGEAUDIT_DATA"], "nq301"), options), []
    try:
        for step in STEPS if options.rounds else STEPS[:-1]:
            rows += [(f"`{step}`", *row) for row in getattr(loop, step)()]
    except JudgeAuditError as error:
        sys.exit(f"The step `{step}` stopped. {error}")
    finally:
        if rows:
            print_table(f"{options.judge} on NQ301", ["Step", "Figure", "What came out"], rows)


if __name__ == "__main__":
    main()
