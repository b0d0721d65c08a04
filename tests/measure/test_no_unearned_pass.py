"""Each input here could pass a gate that it has not earned. Each has a control, and its next step is followed."""

import numpy as np
import pytest

from judgeaudit import calibrate_judge, measure_systems, score_items
from judgeaudit.core.sheet import SheetKey
from tests.support.measured import World
from tests.support.tables import rows, rubric

LENIENT = World(1, rates=(0.7,), bias=(1.2,))
"""The judge passes about 95%, and people 70%."""
GOOD = World(2, rates=(0.92,), bias=(0.0,), noise=0.2)
FLOOR = {"at_least": {"quality": 0.8}}


def withheld(code, result, system=0):
    row = result.scores[system]
    assert (result.gate_exit_code, row.verdict) == (4, "inconclusive")
    assert code in [each.code for each in row.doubts]
    assert row.next_step
    return row


def sheet_for(row, world, human=None, **options):
    assert row.next_command.name == "sample"
    return world.sheet(human=human, **row.next_command.options | options)


def as_judged(world, n=200):
    return [dict(row) for row in world.scores[:n]]


def test_without_labels_nothing_passes_unless_the_scorer_needs_no_audit():
    row = withheld("no_labels", LENIENT.measure(**FLOOR))
    assert "`strict=False`" in row.next_step
    assert LENIENT.measure(sheet_for(row, LENIENT), **FLOOR).verdict == "missed"
    assert GOOD.measure(sheet_for(withheld("no_labels", GOOD.measure(**FLOOR)), GOOD), **FLOOR).verdict == "met"
    assert [(each.verdict, each.decided_by) for each in GOOD.measure(strict=False, **FLOOR).scores] == [
        ("met", "judge")
    ]


UNFIT = {
    "labels_handpicked": lambda world: (as_judged(world), {"label_design": "handpicked"}),
    "labels_balanced": lambda world: (as_judged(world), {"label_design": "balanced"}),
    "labels_not_blind": lambda world: ([row | {"blind": False} for row in as_judged(world)], {}),
    "labels_not_random": lambda world: ([row for row in world.scores if row["score"]][:500], {}),
}


@pytest.mark.parametrize("code", UNFIT)
def test_labels_that_an_audit_objects_to_correct_nothing(code):
    labels, options = UNFIT[code](GOOD)
    row = withheld(code, GOOD.measure(labels, **options, **FLOOR))
    assert not row.corrected.defined
    assert GOOD.measure(sheet_for(row, GOOD), **FLOOR).verdict == "met"


@pytest.mark.parametrize("systems", [1, 8])
def test_skipped_rows_may_be_the_bad_ones(systems):
    world = World(3, 200, rates=(0.7,) * systems, bias=(3,))
    sheet = world.sheet(120)
    skipping = [row | {"score": row["score"] or None} for row in sheet]
    limit = {"at_least": {"quality": 0.3 if systems > 1 else 0.8}}
    result = world.measure(skipping, **limit)
    assert all(withheld("labels_passed_over", result, each) for each in range(systems))
    assert world.measure(sheet, **limit).scores[0].corrected.defined
    assert systems > 1 or world.measure(sheet, **limit).verdict == "missed"


def by_topic():
    """The judge passes everything. People pass every easy answer, and half of the hard ones."""
    hard = np.arange(2000) % 2 == 1
    truth = (np.arange(2000) % 4 != 1).astype(int).tolist()
    return rows([1] * 2000, topic=np.where(hard, "hard", "easy").tolist(), criterion="quality"), rows(truth)


def test_labels_of_one_slice_do_not_speak_for_the_rest():
    scores, labels = by_topic()
    withheld("labels_cover_part", measure_systems(scores, labels[:400:2], **FLOOR))
    assert measure_systems(scores, labels[:400:2], where="topic=easy", **FLOOR).verdict == "met"
    assert measure_systems(scores, labels[:800], **FLOOR).verdict == "missed"


def test_labels_mostly_of_one_slice_are_weighted_back():
    scores, labels = by_topic()
    (row,) = measure_systems(scores, labels[:80] + labels[80:800:2], **FLOOR).scores
    assert (row.corrected.value, row.verdict) == (0.75, "inconclusive")
    assert 'unevenly over "topic"' in row.warnings[0]
    assert not measure_systems(scores, labels[:400], **FLOOR).scores[0].warnings


def test_another_systems_labels_do_not_correct_this_one():
    world = World(4, rates=(0.92, 0.6), bias=(0, 1.5))
    first = world.sheet(200, where="system=s0")
    result = world.measure(first, **FLOOR)
    row = withheld("no_labels", result, system=1)
    assert (result.scores[0].verdict, row.next_command.options["where"]) == ("met", {"system": ["s1"]})
    both = world.measure([*first, *sheet_for(row, world, first)], **FLOOR)
    assert [each.verdict for each in both.scores] == ["met", "missed"]


def test_the_advised_top_up_of_one_system_is_not_called_unfit():
    world = World(4, 400, rates=(0.95, 0.95), bias=(0,))
    first = world.sheet(100)
    (note,) = world.measure([first, world.sheet(60, first, where="system=s1")]).notes
    assert "a random sample within each system" in note and "Give the same" not in note


def with_topics(topics):
    """The judge passes everything. People pass the first half of the topics, and 60% of the other answers."""
    world, easy = World(1, 600, rates=(0.6,), bias=(5,)), [f"t{each}" for each in range(topics // 2)]
    for place, item in enumerate(world.items):
        item["topic"] = f"t{place % topics}"
        world.people[item["id"]] |= item["topic"] in easy
    return world, {"topic": easy}


@pytest.mark.parametrize("items", ["none", "without the column"])
def test_a_sheet_of_one_topic_passes_nothing_where_the_topics_are_unknown(items):
    world, easy = with_topics(2)
    sheet, floor = world.sheet(150, where=easy), {"at_least": {"quality": 0.9}}
    bare = None if items == "none" else [{key: each[key] for key in ("id", "output")} for each in world.items]
    result = world.measure(sheet, items=bare, **floor)
    withheld("labels_handpicked", result)
    assert "Give the `items` that the sheet was drawn from." in result.notes[-1]
    assert world.measure(sheet, where=easy, **floor).verdict == "met"
    assert world.measure(world.sheet(150), items=bare, at_least={"quality": 0.6}).verdict == "met"


@pytest.mark.parametrize(("topics", "added"), [(2, 25), (40, 100)])
def test_a_sheet_of_some_topics_beside_a_random_one_is_weighted_back(topics, added):
    world, easy = with_topics(topics)
    first = world.sheet(200)
    (alone,) = world.measure(first).scores
    (row,) = world.measure([first, world.sheet(added, first, where=easy)]).scores
    assert 'unevenly over "topic"' in row.warnings[0] and not alone.warnings
    assert row.corrected.low < np.mean(list(world.people.values())) < row.corrected.high


def test_a_system_with_few_labels_is_corrected_beside_one_with_many():
    world = World(16, rates=(0.95, 0.95), bias=(0,))
    result = world.measure(world.labels(8, ["s0"]) + world.labels(400, ["s1"]), at_least={"quality": 0.4})
    assert result.verdict == "met"


def test_systems_with_few_labels_each_can_together_show_a_slice_with_none():
    scores, labels = by_topic()
    scores = [row | {"system": f"s{place // 200}"} for place, row in enumerate(scores)]
    floor = {"at_least": {"quality": 0.5}}
    withheld("labels_cover_part", measure_systems(scores, labels[::20], **floor))
    assert measure_systems(scores, labels[::5], **floor).verdict == "met"


def unscored(world, word):
    """Return the world with this word in place of the score of every answer that people fail."""
    world.scores = [row | ({} if world.people[row["id"]] else {"score": word}) for row in world.scores]
    return world


@pytest.mark.parametrize(("word", "code"), [("", "too_many_failed"), ("abstained", "too_few_decided")])
@pytest.mark.parametrize("strict", [True, False])
def test_answers_with_no_score_may_be_the_bad_ones(word, code, strict):
    world = unscored(World(5, rates=(0.7,), bias=(3,)), word)
    labels = [row for row in world.labels(300) if row["score"]]
    row = withheld(code, world.measure(labels if strict else None, strict=strict, **FLOOR))
    assert row.judge.value == 1
    if word:
        routed = sheet_for(row, world)
        assert world.measure([labels, routed] if strict else routed, strict=strict, **FLOOR).verdict == "missed"
    else:
        assert row.next_command.name == "score"
        bad = world.label(each for each, passes in world.people.items() if not passes)
        assert world.measure(labels * strict + bad, strict=strict, **FLOOR).verdict == "missed"


@pytest.mark.parametrize("strict", [True, False])
def test_a_few_failed_calls_cost_no_verdict(strict):
    world = World(6, rates=(0.92,), bias=(0,), failing=0.04)
    assert world.measure(world.labels(200) if strict else None, strict=strict, **FLOOR).verdict == "met"


@pytest.mark.parametrize(("rate", "verdict"), [(0.95, "met"), (0.65, "missed")])
def test_a_sheet_of_the_failed_calls_settles_the_verdict(rate, verdict):
    world = World(5, 400, rates=(rate,), bias=(5,))
    for row in sorted(world.scores, key=lambda row: world.people[row["id"]])[:160]:
        row["score"] = ""
    labels = world.label(row["id"] for row in world.scores[::2] if row["score"])
    assert "abstained=True, n=160" in withheld("too_many_failed", world.measure(labels, **FLOOR)).next_step
    failed = world.sheet(160, abstained=True)
    assert world.measure([labels, failed], **FLOOR).verdict == verdict
    withheld("no_labels", world.measure(failed, **FLOOR))


def test_labels_on_what_the_judge_left_to_people_do_not_stand_for_its_failures():
    scores = rows([1] * 600 + ["abstained"] * 200 + [""] * 200, criterion="quality")
    labels = rows([1] * 800)
    withheld("too_many_failed", measure_systems(scores, labels[:200] + labels[600:], at_least={"quality": 0.85}))


def test_the_judges_not_applicable_is_checked_by_people():
    world = unscored(World(7, rates=(0.7,), bias=(3,)), "not_applicable")
    labels = [row for row in world.labels(300) if row["score"]]
    row = withheld("applies_unchecked", world.measure(labels, **FLOOR))
    more = world.label(map(world.id_of, sheet_for(row, world, labels)))
    assert world.measure(labels + more, **FLOOR).verdict == "missed"
    assert world.measure(more, strict=False, **FLOOR).verdict != "met"
    agreeing = [row | {"score": row["score"] or "not_applicable"} for row in more]
    assert world.measure(labels + agreeing, **FLOOR).verdict == "met"


def test_raters_not_applicable_cannot_hide_what_the_judge_fails():
    world = World(8, rates=(0.7,), bias=(0,), noise=0.1)
    labels = world.labels(300)
    hiding = [row | {"score": row["score"] or "not_applicable"} for row in labels]
    withheld("applies_to_one", world.measure(hiding, **FLOOR))
    assert world.measure(labels, **FLOOR).verdict == "missed"
    few = [row | ({} if place % 20 else {"score": "not_applicable"}) for place, row in enumerate(GOOD.labels(300))]
    assert GOOD.measure(few, **FLOOR).verdict == "met"


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize("gap", ["the bad answers", "a whole topic"])
def test_answers_with_no_row_are_bounded(gap, strict):
    truth = rows([1] * 700 + [0] * 300)
    topics = ["a", "b"] * 500 if gap == "the bad answers" else ["a"] * 700 + ["b"] * 300
    items = [{"id": row["id"], "output": row["id"], "topic": each} for row, each in zip(truth, topics, strict=True)]
    given = {"items": items, "rubric": rubric(), "strict": strict, **FLOOR}
    labels = truth[:700:3] if strict else None
    row = withheld("rows_missing", measure_systems(truth[:700], labels, **given))
    assert (row.answers, row.unscored, row.next_command.name) == (1000, 300, "score")
    assert measure_systems(truth, truth[::3] if strict else None, **given).verdict == "missed"
    partly = measure_systems(truth[:700], labels, partly_scored=True, **given)
    assert partly.verdict == "met"
    assert "700 answers (300 more were never judged)" in partly.summary


def test_labelled_answers_with_no_row_show_that_others_are_missing():
    truth = rows([1] * 700 + [0] * 300, criterion="quality")
    withheld("rows_missing", measure_systems(truth[:700], truth[::10], **FLOOR))
    items = [{"id": row["id"], "output": row["id"]} for row in truth]
    assert measure_systems(truth[:700], truth[::10], items=items, **FLOOR).verdict == "missed"
    assert measure_systems(truth[:700], truth[:700:5] + truth[-1:], **FLOOR).verdict == "met"


def perfect(item, criterion):
    return {"score": True}


def test_a_run_shows_which_answers_were_never_asked(tmp_path):
    items = [{"id": f"i{n}", "output": f"Answer {n}"} for n in range(200)]
    run = score_items(items, rubric(), f"python:{__name__}:perfect", tmp_path / "run.db", sample=60)
    (row,) = measure_systems(run, items=items, strict=False, **FLOOR).scores
    assert (row.verdict, row.answers, row.never_asked) == ("met", 60, 140)


@pytest.mark.parametrize("strict", [True, False])
def test_a_system_with_no_scores_keeps_the_gate_shut(strict):
    world = World(9, 400, rates=(0.95, 0.95), bias=(0,))
    labels, given = world.labels(200), {"items": world.items, "rubric": world.rubric, "strict": strict, **FLOOR}
    row = withheld("no_scores", measure_systems(world.scores[:400], labels, **given), system=1)
    assert row.next_command.name == "score"
    assert measure_systems(world.scores[:400], labels, where="system=s0", **given).verdict == "met"
    assert measure_systems(world.scores, labels, **given).verdict == "met"


def test_a_criterion_with_no_scores_keeps_it_shut_if_it_has_a_limit():
    (quality,) = rubric()["criteria"]
    given = {"rubric": {"name": "two", "criteria": [quality, quality | {"name": "safe"}]}, "strict": False}
    scores, limits = rows([1] * 100, criterion="quality"), {"quality": 0.8, "safe": 0.8}
    withheld("no_scores", measure_systems(scores, at_least=limits, **given), system=1)
    assert measure_systems(scores, **given, **FLOOR).verdict == "met"
    assert measure_systems(scores + rows([1] * 100, criterion="safe"), at_least=limits, **given).verdict == "met"


def test_answers_of_one_group_count_as_one():
    scores = rows([1] * 900 + [0] * 100, criterion="quality")

    def in_groups_of(size):
        items = [{"id": row["id"], "output": row["id"], "group": place // size} for place, row in enumerate(scores)]
        return measure_systems(scores, list(scores), items=items, **FLOOR).scores[0]

    assert [in_groups_of(size).verdict for size in (2, 50, 200)] == ["met", "inconclusive", "inconclusive"]
    assert "only 5 groups" in in_groups_of(200).next_step


@pytest.mark.parametrize("how", ["the option", "the labels file"])
def test_labelling_that_stopped_on_a_result_needs_more(how):
    world = World(15, rates=(1 - 1e-9,))

    def as_served(row):
        return row | {"sheet_key": SheetKey.decode(row["sheet_key"])._replace(kind="sequential").encode()}

    def looked_at_often(n):
        if how == "the option":
            return world.measure(world.sheet(n), sequential=True, **FLOOR)
        return world.measure(list(map(as_served, world.sheet(n))), **FLOOR)

    assert world.measure(world.sheet(19), **FLOOR).verdict == "met"
    assert [looked_at_often(n).verdict for n in (19, 40)] == ["inconclusive", "met"]


def test_final_labels_that_side_with_the_judge_prove_nothing():
    def with_finals(world, **options):
        first, judged = world.labels(300), {row["id"]: row["score"] for row in world.scores}
        finals = [row | {"score": judged[row["id"]]} for row in first if row["score"] != judged[row["id"]]]
        labels = [row | {"rater": "ann"} for row in first] + [row | {"rater": "lead", "final": True} for row in finals]
        return first, world.measure(labels, **options, **FLOOR)

    first, result = with_finals(LENIENT)
    withheld("finals_overturn", result)
    withheld("labels_contradict", with_finals(LENIENT, strict=False)[1])
    assert LENIENT.measure(first, **FLOOR).verdict == "missed"
    assert with_finals(GOOD)[1].verdict == "met"


def test_second_labels_on_disputes_lean_towards_the_judge():
    world = World(10, rates=(0.74,), bias=(3,))
    first = [row | {"rater": "ann"} for row in world.labels(300)]
    second = [row | {"score": 1, "rater": "bob"} for row in world.sheet(120, first, disputed=True)]
    row = withheld("labels_contested", world.measure([first, second], **FLOOR))
    assert row.next_command.options["disputed"]


def test_worked_examples_picked_from_the_judges_mistakes_flatter_it():
    world = World(11, rates=(0.6,), bias=(3,))
    labels, text = world.labels(120), {item["id"]: item["output"] for item in world.items}

    def showing(shown):
        return rubric(examples=[{"id": row["id"], "output": text[row["id"]], "score": row["score"]} for row in shown])

    asked = showing([row for row in labels if not row["score"]])
    row = withheld("labels_in_prompt", world.measure(labels, rubric=asked, **FLOOR))
    fresh = sheet_for(row, world, labels, rubric=asked)
    assert world.measure(fresh, rubric=asked, **FLOOR).verdict == "missed"
    withheld("labels_in_prompt", world.measure(labels[:30], rubric=showing(labels[:30]), **FLOOR))
    assert world.measure(labels, rubric=showing(labels[:3]), at_least={"quality": 0.4}).verdict == "met"


@pytest.mark.slow
def test_labels_that_a_judge_was_fitted_on_do_not_correct_it(tmp_path):
    world = World(12, five=True, bias=(0.8,))
    labels, given = world.labels(200), {"items": world.items, "rubric": world.rubric}
    calibrate_judge(world.scores, labels, save=tmp_path / "recipe.json", **given)
    calibrate_judge(world.scores, out=tmp_path / "fitted.csv", recipe=tmp_path / "recipe.json", **given)
    given["at_least"] = {"quality": 3.5}
    withheld("labels_fitted_on", measure_systems(tmp_path / "fitted.csv", labels, **given))
    assert measure_systems(tmp_path / "fitted.csv", world.labels(200), **given).verdict == "met"


def test_among_many_limits_a_near_miss_can_be_luck():
    def verdict(passes, systems):
        values = [1] * passes + [0] * (100 - passes) + ([1] * 95 + [0] * 5) * (systems - 1)
        scores = rows(values, system=[f"s{n // 100:02}" for n in range(len(values))], criterion="quality")
        return measure_systems(scores, list(scores), **FLOOR)

    assert verdict(70, 1).verdict == "missed"
    withheld("many_limits", verdict(70, 12))
    assert verdict(60, 12).verdict == "missed"


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (LENIENT.labels(25), {}),
        ([row | {"blind": False} for row in LENIENT.labels(200)], {}),
        (LENIENT.label(each for each, passes in LENIENT.people.items() if not passes), {"label_design": "handpicked"}),
    ],
    ids=["a few", "not blind", "hand-picked"],
)
def test_labels_that_contradict_the_judge_count_even_when_not_strict(labels, options):
    assert LENIENT.measure(strict=False, **FLOOR).verdict == "met"
    withheld("labels_contradict", LENIENT.measure(labels, strict=False, **options, **FLOOR))


def test_a_few_labels_that_agree_do_not_undo_a_scorer_that_needs_no_audit():
    (row,) = GOOD.measure(as_judged(GOOD, 10), strict=False, **FLOOR).scores
    assert (row.verdict, row.decided_by) == ("met", "judge")


def test_another_systems_labels_can_show_that_the_scorer_errs():
    for bias, verdict in ((1.5, "inconclusive"), (0, "met")):
        world = World(13, rates=(0.7 if bias else 0.92,) * 2, bias=(bias,), noise=0.1)
        assert world.measure(world.labels(200, ["s0"]), strict=False, **FLOOR).scores[1].verdict == verdict


@pytest.mark.parametrize("stratify", [False, True])
def test_the_labels_that_it_asks_for_settle_it(stratify):
    world = World(14, 2000, rates=(0.87, 0.97))
    sheets = [world.sheet(120, stratify=stratify)]
    for _ in range(3):
        result = world.measure(sheets, **FLOOR)
        if row := next((each for each in result.scores if each.verdict == "inconclusive"), None):
            sheets.append(sheet_for(row, world, sheets))
    assert (result.verdict, len(sheets) > 1) == ("met", True)


def test_the_answers_that_it_asks_for_settle_it():
    def all_labelled(n):
        scores = rows(([1] * 17 + [0] * 3) * (n // 20 + 1), criterion="quality")
        return measure_systems(scores, list(scores), **FLOOR).scores[0]

    more = int(all_labelled(100).next_step.split()[4].replace(",", ""))
    assert [all_labelled(n).verdict for n in (100, 100 + more)] == ["inconclusive", "met"]
