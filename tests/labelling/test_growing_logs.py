"""Labels that were drawn before many newer answers came are no sample of them all, until those catch up."""

import random

import pytest

from judgeaudit import audit_judge, compare_systems, measure_systems, sample_for_labelling, score_items
from judgeaudit.core.sheet import SheetKey
from judgeaudit.evidence.build import Sources, build_evidence
from judgeaudit.evidence.eligibility import Purpose
from tests.support.labelling import PageClient, labelling
from tests.support.tables import codes
from tests.support.tunable import RUBRIC, answers, spec

OLD, NEW = answers(300, seed=1, error=0)[0], answers(3000, seed=2, error=0.45)[0]
TRUTH = {item["id"]: item["truth"] for item in OLD + NEW}


def judged(items, is_right_on_all=False):
    """The judge passes as many newer answers as older ones, but is wrong on nearly half of them."""
    chance, other = random.Random(0), {"pass": "fail", "fail": "pass"}
    wrong = {each["id"] for each in items if chance.random() < each["error"] and not is_right_on_all}
    scores = [{"id": it["id"], "score": other[it["truth"]] if it["id"] in wrong else it["truth"]} for it in items]
    return {"scores": scores, "items": [{**each, "error": None, "truth": None} for each in items], "rubric": RUBRIC}


def filled(given, n, most=None, **options):
    rows = sample_for_labelling(n=n, **given, **options).to_rows()
    return [row | {"score": TRUTH[SheetKey.decode(row["sheet_key"]).id]} for row in rows[:most]] + rows[most or n :]


def counting(given, human):
    return build_evidence(Sources(human=human, **given)).labels(Purpose.AUDIT).ids


def share_of_newer(ids):
    return sum(each.startswith("s2") for each in ids) / len(ids)


@pytest.mark.parametrize("options", [{}, {"stratify": True}, {"seed": 7}])
@pytest.mark.parametrize("added", [60, 3000])
def test_old_labels_earn_no_trust_for_newer_answers(added, options):
    sheet = filled(judged(OLD), 120, **options)
    assert audit_judge(human=sheet, **judged(OLD)).verdict == "trust"
    audit = audit_judge(human=sheet, **judged(OLD + NEW[:added]))
    assert (audit.verdict, "labels_outgrown" in codes(audit.judges[0].criteria[0])) == ("inconclusive", True)
    assert "Label on" in audit.to_markdown()


@pytest.mark.parametrize("added", [0, 5, 30])
@pytest.mark.slow
def test_a_small_growth_or_a_shuffled_file_costs_nothing(added):
    grown = OLD + NEW[:added]
    random.Random(0).shuffle(grown)
    for seed in range(5):
        sheet = filled(judged(OLD), 120, seed=seed)
        assert len(counting(judged(grown), sheet)) == 120
    assert audit_judge(human=sheet, **judged(grown)).verdict == "trust"


def test_newer_answers_are_noticed_where_as_many_old_ones_have_gone():
    sheet = filled(judged(OLD), 120)
    labelled = {row["id"] for row in sheet}
    window = [each for each in OLD if each["id"] in labelled] + NEW[:180]
    assert not counting(judged(window), sheet)
    assert counting(judged(OLD[:150]), sheet) == labelled


def test_a_sheet_from_before_keys_had_a_place_means_what_it_did():
    def as_released(row):
        return row | {"sheet_key": SheetKey.decode(row["sheet_key"])._replace(place=None).encode()}

    assert len(counting(judged(OLD + NEW), list(map(as_released, filled(judged(OLD), 120))))) == 120


@pytest.mark.parametrize(
    ("added", "n", "options"),
    [(3000, 100, {}), (3000, 100, {"seed": 3}), (300, 60, {}), (300, 60, {"seed": 3}), (300, 100, {"most": 30})],
)
@pytest.mark.slow
def test_a_further_sheet_makes_the_sample_fair_again(added, n, options):
    first, grown = filled(judged(OLD), 120), judged(OLD + NEW[:added])
    ids = counting(grown, (first, filled(grown, n, human=first, **options)))
    assert len(ids) > options.get("most", n)
    assert share_of_newer(ids) == pytest.approx(added / (300 + added), abs=0.09)


@pytest.mark.parametrize(("is_right", "verdict"), [(True, "trust"), (False, "distrust")])
@pytest.mark.slow
def test_an_extended_sheet_gives_the_verdict_on_all_the_answers(is_right, verdict):
    grown = judged(OLD + NEW, is_right)
    extended = filled(grown, 270, extend=filled(judged(OLD), 120))
    assert audit_judge(human=extended, **grown).verdict == verdict


def test_after_a_modest_growth_a_few_labels_bring_all_the_old_ones_back():
    first, grown = filled(judged(OLD), 120), judged(OLD + NEW[:60])
    assert len(counting(grown, filled(grown, 145, extend=first))) == 145


@pytest.mark.slow
def test_neither_a_limit_nor_a_comparison_passes_on_old_labels():
    def two_systems(items):
        return [
            each | {"system": f"v{n % 2 + 1}", "case": each["id"][:2] + str(n // 2)} for n, each in enumerate(items)
        ]

    def flattered(items):
        """The judge passes every answer of v2. That was right, until the newer answers came."""
        given = judged(items, is_right_on_all=True)
        pairs = zip(given["scores"], items, strict=True)
        return given | {"scores": [row | {"score": "pass"} if it["system"] == "v2" else row for row, it in pairs]}

    old = [each | {"truth": "pass"} if each["system"] == "v2" else each for each in two_systems(OLD)]
    truth, before, after = (
        {each["id"]: each["truth"] for each in old},
        flattered(old),
        flattered(old + two_systems(NEW)),
    )
    rows = sample_for_labelling(n=200, paired=True, **before).to_rows()
    sheet = [row | {"score": truth[SheetKey.decode(row["sheet_key"]).id]} for row in rows]
    for given, code in ((before, 0), (after, 4)):
        measured = measure_systems(human=sheet, where="system=v2", at_least={"quality": 0.8}, **given)
        compared = compare_systems(given.pop("scores"), human=sheet, baseline="v1", **given)
        assert (measured.gate_exit_code, compared.gate_exit_code) == (code, code)
        assert ("newer answers" in measured.to_markdown(), "newer answers" in compared.to_markdown()) == (code > 0,) * 2


def test_a_new_system_leaves_the_old_ones_score_as_it_was():
    old, new = [each | {"system": "first"} for each in OLD], [each | {"system": "second"} for each in NEW[:300]]
    sheet, grown = filled(judged(old), 120), judged(old + new)
    assert "labels_cover_part" in codes(audit_judge(human=sheet, **grown).judges[0].criteria[0])
    assert audit_judge(human=sheet, where="system=first", **grown).verdict == "trust"
    both = sheet, filled(grown, 20, human=sheet)
    assert len(build_evidence(Sources(human=both, **grown)).labels(Purpose.CORRECT).ids) == 140
    assert share_of_newer(counting(grown, both)) > 0.4


@pytest.mark.slow
@pytest.mark.parametrize(
    ("part", "is_random"),
    [({"sample": 150}, True), ({"split": "tune"}, True), ({"only": judged(OLD[:150])["scores"]}, False)],
)
def test_scoring_the_rest_after_a_random_part_is_no_growth(tmp_path, part, is_random):
    run = tmp_path / "run.db"
    score_items(OLD, RUBRIC, spec("reshuffler"), run=run, **part)
    sheet = filled({"scores": run}, 100)
    score_items(OLD, RUBRIC, spec("reshuffler"), run=run)
    assert len(counting({"scores": run}, sheet)) == 100 * is_random


@pytest.mark.slow
@pytest.mark.parametrize(("added", "counted"), [(10, 60), (150, 0), (1500, 0)])
@pytest.mark.parametrize("before_a_judge", [False, True])
def test_growth_is_noticed_where_only_a_sample_is_scored_each_time(tmp_path, added, counted, before_a_judge):
    run = tmp_path / "run.db"
    score_items(OLD, RUBRIC, spec("reshuffler"), run=run, sample=150)
    sheet = filled({"items": OLD, "rubric": RUBRIC} if before_a_judge else {"scores": run}, 60)
    for part in ({"sample": 150}, {"only": sheet}):
        score_items(OLD + NEW[:added], RUBRIC, spec("reshuffler"), run=run, **part)
    assert len(counting({"scores": run}, sheet)) == counted


@pytest.mark.slow
@pytest.mark.parametrize("rater", ["rater1", "another"])
def test_the_page_goes_on_until_the_verdict_is_of_all_the_answers(out, rater):
    with labelling(None, out, items=OLD, rubric=RUBRIC) as address:
        PageClient(address).label_by(TRUTH, 100)
    assert audit_judge(human=out, **judged(OLD)).verdict == "trust"
    grown = judged(OLD + NEW)
    assert "labels_outgrown" in codes(audit_judge(human=out, **grown).judges[0].criteria[0])
    with labelling(out=out, rater=rater, **grown) as address:
        PageClient(address).label_by(TRUTH, 230 if rater == "rater1" else 180)
    assert share_of_newer(counting(grown, out)) == pytest.approx(0.91, abs=0.05)
    assert audit_judge(human=out, **grown).verdict == "distrust"
