"""Recipes, and the history that a derived judge inherits."""

import json
from pathlib import Path

import pytest

from judgeaudit import (
    InputError,
    audit_judge,
    calibrate_judge,
    compare_systems,
    export_scores,
    load_recipe,
    probe_judge,
    score_items,
)
from tests.support.tables import FIVE, PAIRWISE, codes, rubric

HARSH = "mock:noise=0.05,leniency=-0.3"
ASKED = rubric(FIVE, question="Is it good?")


def answers(prefix="a"):
    return [
        {"id": f"{prefix}{n}", "input": f"{prefix}{n}?", "output": "It is so.", "mock_quality": 0.25 + n % 4 / 4}
        | {"system": ("old", "new")[n % 2], "case": n // 2}
        for n in range(160)
    ]


def labels(prefix="a"):
    return [{"id": f"{prefix}{n}", "score": 2 + n % 4} for n in range(160)]


def scored(run, prefix="a", asked=ASKED, judge=HARSH, **options):
    score_items(answers(prefix), asked, judge, run, **{"name": "harsh", **options})
    return run


def verdict(scores, human, **options):
    (criterion,) = audit_judge(scores, human, **options).judges[0].criteria
    return criterion.verdict, codes(criterion)[0]


def standard(recipe):
    return recipe["criteria"][0]["rule"]["model"]["inputs"]["members"]["harsh"]["scores"]


@pytest.fixture
def recipe():
    calibrate_judge(scored("old.db"), labels(), "out.csv", save="recipe.json")
    return "recipe.json"


def test_it_scores_new_answers_as_it_scored_the_unlabelled_ones(judges, table):
    world = judges(600)
    scores = [row for name in "abc" for row in world.stars(0.8, -1, judge=name)]
    items = [{"id": each, "output": "x" * (number % 50)} for number, each in enumerate(world.ids)]
    options = {"rubric": rubric(FIVE, pass_at=3), "items": items, "max_error": 0.15}
    calibrate_judge(scores, world.stars()[:300], "fit.csv", save="recipe.json", **options)
    calibrate_judge(scores, out="applied.csv", recipe="recipe.json", items=items)
    fit, applied, recipe = table("fit.csv"), table("applied.csv"), load_recipe("recipe.json")
    for number in range(300, 600):
        each, said = world.ids[number], {row["judge"]: row["score"] for row in scores[number::600]}
        one = recipe.apply(said, answer=items[number]["output"], id=each)
        assert fit[each]["status"] == applied[each]["status"] == one.status
        assert fit[each]["score"] == applied[each]["score"] == (f"{one.score:g}" if one.score else "")
    assert {row["status"] for row in applied.values()} == {"ok", "abstained"}
    assert recipe.apply(dict.fromkeys("abc"), answer="x").status == "error"
    for said, cause in (({"a": 1}, '"b"'), (dict.fromkeys("abc", 9), "outside the scale")):
        with pytest.raises(InputError, match=cause):
            recipe.apply(said, answer="x")


def test_the_answers_that_it_was_fitted_on_never_grade_it(recipe):
    calibrate_judge("old.db", out="same.csv", recipe=recipe)
    assert verdict("same.csv", labels()) == ("inconclusive", "labels_seen")
    renamed = [item | {"id": item["id"].replace("a", "b")} for item in answers()]
    score_items(renamed, ASKED, HARSH, "renamed.db", name="harsh")
    calibrate_judge("renamed.db", out="renamed.csv", recipe=recipe)
    assert verdict("renamed.csv", labels("b")) == ("inconclusive", "labels_seen")
    calibrate_judge(scored("new.db", "c"), out="new.csv", recipe=recipe)
    assert verdict("new.csv", labels("c")) == ("trust", "gates_met")


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ({"name": "another"}, 'needs scores by "harsh"'),
        ({"judge": "mock"}, "another model"),
        ({"asked": rubric(FIVE, question="Is it short?")}, "another question"),
        ({"asked": ASKED | {"instructions": "Be kind."}}, "another wording"),
        ({"asked": rubric({"type": "ordinal", "min": 1, "max": 10}, question="Is it good?")}, "another scale"),
    ],
)
def test_it_refuses_other_judges_and_wordings_even_from_an_export(recipe, other, cause):
    export_scores(scored("new.db", "c", **other), "new.csv")
    for scores in ("new.db", "new.csv"):
        with pytest.raises(InputError, match=cause):
            calibrate_judge(scores, out="refused.csv", recipe=recipe)
    assert not Path("refused.csv").exists()


def test_it_refuses_fewer_repeats():
    calibrate_judge(scored("old.db", repeats=3), labels(), save="recipe.json")
    with pytest.raises(InputError, match="fewer repeats"):
        calibrate_judge(scored("new.db", "c"), recipe="recipe.json")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda recipe: recipe.update(schema_version=2), "newer format"),
        (lambda recipe: recipe.update(schema_version="1"), "damaged"),
        (lambda recipe: recipe.pop("schema_version"), "damaged"),
        (lambda recipe: recipe["criteria"].append(recipe["criteria"][0]), "damaged"),
        (lambda recipe: standard(recipe).update(spread=[0]), "damaged"),
        (lambda recipe: standard(recipe).update(spread=[]), "damaged"),
        (lambda recipe: recipe.pop("kind"), "not a recipe"),
        (lambda recipe: recipe["criteria"][0]["rule"]["model"]["weights"].pop(), "damaged"),
        (lambda recipe: recipe["criteria"][0]["rule"].update(members=["nobody"]), "damaged"),
        (lambda recipe: recipe["criteria"][0]["rule"].update(model=None), "damaged"),
        (lambda recipe: recipe["criteria"][0]["rule"].update(stretch=float("nan")), "damaged"),
    ],
)
def test_a_damaged_recipe_is_refused(recipe, damage, cause):
    document = json.loads(Path(recipe).read_text())
    damage(document)
    Path(recipe).write_text(json.dumps(document))
    with pytest.raises(InputError, match=cause):
        load_recipe(recipe)


def test_a_failed_probe_is_inherited_through_the_table_and_the_recipe():
    biased = f"{HARSH},length_bias=0.2"
    probe_judge(answers(), ASKED, biased, scored("old.db", judge=biased), name="harsh", probe="padding")
    result = calibrate_judge("old.db", labels(), "out.csv", save="recipe.json")
    calibrate_judge(scored("new.db", "c", judge=biased), out="new.csv", recipe="recipe.json")
    assert (result.verdict, result.mock) == ("distrust", True)
    assert verdict("out.csv", labels()) == verdict("new.csv", labels("c")) == ("distrust", "probe_flagged")


def test_a_member_that_is_not_used_passes_nothing_on():
    biased = "mock:noise=0.6,length_bias=0.4"
    probe_judge(answers(), ASKED, biased, scored("run.db", judge=biased, name="bad"), name="bad", probe="padding")
    scored("run.db", judge="mock:noise=0", name="good")
    (result,) = calibrate_judge("run.db", labels(), "out.csv").criteria
    assert [(each.judge, each.used, each.convicted) for each in result.members] == [
        ("bad", False, True),
        ("good", True, False),
    ]
    assert result.verdict == "trust"


def test_position_bias_is_inherited_and_counts_as_it_does_at_its_source():
    pairs = [
        {"id": n, "output_a": f"a{n}", "output_b": f"b{n}", "mock_quality": (0, 0, 0.3, 1, 1)[n % 5]}
        for n in range(300)
    ]
    given = [{"id": n, "score": "BBBAA"[n % 5]} for n in range(300)]
    score_items(pairs, rubric(PAIRWISE), "mock:position_bias=0.3,noise=0.02", "run.db")
    calibrate_judge("run.db", given, "out.csv")
    assert verdict("out.csv", given) == ("distrust", "position_bias")
    assert verdict("out.csv", given, judgments="consensus")[0] == "trust"


def test_a_saved_audit_vouches_for_this_recipes_scores_and_no_others(recipe):
    Path("audit.json").write_text(audit_judge("out.csv", labels()).model_dump_json())
    calibrate_judge(scored("new.db", "c"), out="new.csv", recipe=recipe)
    options = {"items": answers("c"), "baseline": "old", "audit": "audit.json"}
    assert compare_systems("new.csv", **options).comparisons[0].vouched_by == "audit"
    calibrate_judge("new.db", labels("c")[:80], "new.csv")
    with pytest.raises(InputError, match="did not audit"):
        compare_systems("new.csv", **options)


def test_it_says_what_it_sets_aside(judges):
    world = judges()
    calibrate_judge(world.stars(), world.stars(), rubric=rubric(FIVE, pass_at=3), save="recipe.json")
    both = {"name": "test", "criteria": [*rubric(FIVE, pass_at=4)["criteria"], *rubric(FIVE, name="safe")["criteria"]]}
    scores = world.stars(criterion="quality") + world.stars(criterion="safe")
    mark, criterion, *_ = calibrate_judge(scores, rubric=both, recipe="recipe.json").notes
    assert ("its own `pass_at`" in mark, 'not for "safe"' in criterion) == (True, True)


def test_an_unknown_confidence_is_a_blank_and_an_unreadable_one_is_named(judges):
    world = judges()
    scores = [row | {"confidence": 0.5 + number % 5 / 10} for number, row in enumerate(world.passes(0.5))]
    calibrate_judge(scores, world.passes(), max_error=0.3, save="recipe.json")
    for cell in ("NA", "N/A", "#N/A", "NaN"):
        calibrate_judge([scores[0] | {"confidence": cell}, *scores[1:]], recipe="recipe.json")
    with pytest.raises(InputError, match=r'row \d: "confidence" is not a number'):
        calibrate_judge([scores[0] | {"confidence": "high"}, *scores[1:]], recipe="recipe.json")
