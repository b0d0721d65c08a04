"""A loaded judge applies a recipe just as `calibrate` does."""

import json
import random
from pathlib import Path

import pytest

from judgeaudit import InputError, audit_judge, calibrate_judge, load_judge, load_recipe, score_items
from tests.support.scoring import FIVE, rubric

BINARY, WORDS = {"type": "binary"}, [f"word{n}" for n in range(300)]


def answers(size, seed, **columns):
    """Good answers share words with their reference. `seen` is what the judge makes of an answer."""
    rng, rows = random.Random(seed), []
    for n in range(size):
        quality, reference = rng.random(), rng.sample(WORDS, 6)
        output = reference[:5] if quality > 0.5 else rng.sample(WORDS, 5)
        texts = {"input": f"Question {seed}-{n}", "output": " ".join(output), "reference": " ".join(reference)}
        figures = {"quality": quality, "mock_quality": quality, "seen": quality + rng.gauss(0, 0.2)}
        rows.append({"id": f"{seed}-{n}", **texts, **figures, **columns})
    return rows


def harsh(item, criterion):
    if item.seen > 1.25:
        raise OSError
    if "check" in criterion:
        return (item.seen > 0.6) != ("rambles" in criterion.check)
    if criterion.scale.type == "pairwise":
        return "A" if (item.quality > 0.5) == (item.output_a == "first") or 0.2 < item.seen < 0.5 else "B"
    return item.seen > 0.5 if criterion.scale.type == "binary" else max(1, min(5, round(item.seen * 5 - 0.7)))


def five(item):
    return 1 + int(item["quality"] * 5)


def passes(item):
    return "pass" if item["quality"] > 0.5 else "fail"


TOTAL = {
    "name": "r",
    "total": {"must_pass": ["safe"]},
    "criteria": [*rubric()["criteria"], {"name": "safe", "question": "Safe?", "scale": BINARY}],
}
CASES = {
    "shift": (rubric(), lambda item: [{"score": five(item)}], {}, {}),
    "routing": (rubric(BINARY), lambda item: [{"score": passes(item)}], {}, {"max_error": 0.05}),
    "pass mark": (rubric(FIVE, pass_at=3), lambda item: [{"score": passes(item)}], {}, {"max_error": 0.1}),
    "total": (TOTAL, lambda item: [{"good": five(item), "safe": passes(item)}], {}, {}),
    "pair": (
        rubric({"type": "pairwise"}),
        lambda item: [{"score": "A" if item["quality"] > 0.5 else "B"}],
        {"output_a": "first", "output_b": "second"},
        {"max_error": 0.05},
    ),
    "checklist": (
        rubric({"type": "checklist"}),
        lambda item: [{"check": 1, "score": item["quality"] > 0.5}, {"check": 2, "score": item["quality"] <= 0.5}],
        {"checklist": ["It cites.", {"text": "It rambles.", "points": -1}]},
        {"max_error": 0.1},
    ),
}


def fit(case, judge=harsh, **options):
    asked, label, columns, fitting = CASES[case]
    items = answers(400, 1, **columns)
    labels = [{"id": item["id"], **row} for item in items for row in label(item)]
    score_items(items, asked, judge, "run.db", **options)
    calibrate_judge("run.db", labels, save="recipe.json", out="calibrated.csv", **fitting)
    return asked, labels


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "judge", "options"),
    [*((case, harsh, {}) for case in CASES), ("routing", "mock:noise=0.25", {"repeats": 2, "probabilities": True})],
)
def test_the_grades_are_the_rows_that_calibrate_writes(case, judge, options):
    asked, _ = fit(case, judge, **options)
    new = answers(120, 2, **CASES[case][2])
    new[0]["reference"] = None
    run = score_items(new, asked, judge, "new.db", **options)
    calibrate_judge(run, recipe="recipe.json", out="applied.jsonl")
    rows = list(map(json.loads, Path("applied.jsonl").read_text().splitlines()))
    loaded = load_judge(asked, judge, recipe="recipe.json", **options)
    grades = {item["id"]: loaded.grade(item) for item in new}
    for row in rows:
        grade, name = grades[row["id"]], row["criterion"]
        if name == "total":
            assert grade.total == row["score"]
        elif check := row.get("check"):
            assert (grade.checks[name][check].score, grade.checks[name][check].status) == (row["score"], row["status"])
        else:
            assert (grade.scores[name], grade.statuses[name]) == (row["score"], row["status"])
            assert not CASES[case][3] or grade.confidence.get(name) == pytest.approx(row.get("confidence"))
    if CASES[case][3]:
        assert {"ok", "abstained"} <= {row["status"] for row in rows}
    else:
        assert [str(row["score"]) for row in rows][:240] != [str(row["score"]) for row in run.to_rows()][:240]
    if (case, judge) == ("routing", harsh):
        assert load_recipe("recipe.json").criteria[0].sources == ["reference"]
        assert "no reference" in grades[new[0]["id"]].explanations["good"]


@pytest.mark.slow
def test_a_recipe_is_refused_for_any_other_judge():
    asked, labels = fit("pass mark", "mock", repeats=2)
    for other, judge, options, words in [
        (asked, "mock:noise=0.3", {}, "another model"),
        (asked, "mock", {"temperature": 1}, "other settings"),
        (asked, "mock", {"probabilities": True}, "other settings"),
        (asked, "mock", {"together": True}, "together"),
        (asked, "mock", {"repeats": 1}, "repeats=2"),
        (rubric(pass_at=3, guidance="Be kind."), "mock", {}, "another wording"),
        (rubric(pass_at=4), "mock", {}, "another pass_at"),
    ]:
        with pytest.raises(InputError, match=words):
            load_judge(other, judge, recipe="recipe.json", **{"repeats": 2} | options)
    assert load_judge(asked, "mock", recipe=load_recipe("recipe.json"), repeats=3, name="any")
    bare = [{"id": row["id"], "score": row["score"], "judge": "mock"} for row in labels]
    calibrate_judge(bare, labels, save="bare.json")
    with pytest.raises(InputError, match="does not say which model"):
        load_judge(rubric(BINARY), "mock", recipe="bare.json")


@pytest.mark.slow
def test_a_jurys_recipe_is_refused_with_what_to_do():
    for seed in (1, 2):
        score_items(answers(400, 1), rubric(), f"mock:noise=0.3,seed={seed}", "run.db")
    fit("shift", "mock:noise=0.3")
    with pytest.raises(InputError, match=r"needs the scores of .* `load_recipe\(...\).apply`"):
        load_judge(rubric(), "mock:noise=0.3", recipe="recipe.json")


@pytest.mark.slow
def test_an_audit_of_calibrated_scores_holds_for_that_recipe_alone():
    asked, labels = fit("routing", "mock:noise=0.1")
    calibrate_judge("run.db", labels, save="other.json", max_error=0.01)
    calibrated, plain = audit_judge("calibrated.csv", labels), audit_judge("run.db", labels)
    assert (calibrated.verdict, plain.verdict) == ("trust", "trust")
    assert load_judge(asked, "mock:noise=0.1", audit=calibrated, recipe="recipe.json")
    assert load_judge(asked, "mock:noise=0.1", audit=plain)
    for audit, recipe, words in [
        (calibrated, None, "Give that recipe"),
        (calibrated, "other.json", "another recipe"),
        (plain, "recipe.json", "no recipe had changed"),
    ]:
        with pytest.raises(InputError, match=words):
            load_judge(asked, "mock:noise=0.1", audit=audit, recipe=recipe)
    with pytest.raises(InputError, match="kappa gate"):
        load_judge(rubric(BINARY, gates={"kappa": 0.99}), "mock:noise=0.1", audit=calibrated, recipe="recipe.json")
