"""`label --baseline`, through the requests that its page makes, and what other commands make of its file."""

import json
from collections import Counter
from itertools import compress
from types import SimpleNamespace

import numpy as np
import pytest

from judgeaudit import (
    InputError,
    audit_judge,
    compare_systems,
    export_scores,
    measure_systems,
    sample_for_labelling,
    score_items,
)
from judgeaudit.core.sheet import SheetKey
from tests.support.labelling import PageClient, labelling
from tests.support.systems import World
from tests.support.tables import PAIRWISE, codes, read, rubric, write


class Rater(PageClient):
    """Labels from the texts alone, as a person must."""

    def __init__(self, address, world):
        super().__init__(address)
        self.world = world

    def label(self, end, start=0):
        for number, row in list(enumerate(self.rows(end)))[start:]:
            body = {"row": number, "column": "score", "label": self.world.label_of(row)}
            self.client.post("label", json=body).raise_for_status()

    def wait_for(self, status):
        return super().wait_for(lambda state: state["status"] == status)


def session(world, out, results=None, **options):
    return labelling(world.scores, out, results, **world.inputs | {"baseline": "old"} | options)


def compared(world, human, **options):
    return compare_systems(world.scores, human=human, baseline="old", **world.inputs | options)


def labelled(world, out, count, **options):
    with session(world, out, **options) as address:
        Rater(address, world).label(count)
    return out


def case_of(row):
    return row["texts"]["input"][0]["text"]


@pytest.mark.slow
@pytest.mark.parametrize(("rates", "verdict"), [((0.2, 0.9), "ship"), ((0.9, 0.2), "hold")])
def test_it_stops_asking_once_settled_and_compare_agrees(out, rates, verdict):
    world, results = World(old=rates[0], new=rates[1], favoured="old" if verdict == "ship" else "new"), []
    with session(world, out, results) as address:
        rater = Rater(address, world)
        rater.label(6)
        assert rater.client.get("report").status_code == 409
        rater.label(60, start=6)
        state = rater.wait_for("settled")
        assert (state["asked"], "no more labels" in state["message"]) == (60, True)
        assert "new" in rater.client.get("report").text
        flipped = "pass" if world.label_of(rater.rows(1)[0]) == "fail" else "fail"
        assert rater.client.post("label", json={"row": 0, "column": "score", "label": flipped}).status_code == 409
    [result] = results
    assert (result.status, result.labelled, result.comparison.decision.verdict) == ("settled", 60, verdict)
    assert len(read(out)) == 60  # the report quoted no case that is yet to be labelled
    for later in (compared(world, out), compared(world, out, sequential=True)):
        assert later.decision == result.comparison.decision
        assert later.comparisons[0].corrected == result.comparison.comparisons[0].corrected


def test_nothing_served_gives_away_the_system_or_the_score(out):
    world = World(old=0.5, a_much_longer_name=0.5)
    with session(world, out) as address:
        rater = Rater(address, world)
        rows = rater.rows(1000)
        said = rater.client.get("").text + json.dumps([rows, [SheetKey.decode(row["key"]) for row in rows]])
    assert "a_much_longer_name" not in said and "old-" not in said
    assert len({len(row["key"]) for row in rows}) == len({len(row["id"]) for row in rows}) == 1
    assert [case_of(row) for row in rows[::2]] == [case_of(row) for row in rows[1::2]]
    assert 0.4 < np.mean([world.item_of(row)["system"] == "old" for row in rows[::2]]) < 0.6
    with session(other := World(old=0.5, a_much_longer_name=0.5, favoured="old"), out) as address:
        assert Rater(address, other).rows(1000) == rows


def test_identical_answers_cost_no_label_and_one_between_candidates(out):
    world = World(old=0.5, new=0.6, copy="new", cases=60)
    with session(world, out) as address:
        rater = Rater(address, world)
        asked = Counter(map(case_of, rater.rows(1000)))
        assert (len(asked), set(asked.values())) == (60 - len(world.tied), {2})
        rater.label(20)
    first, second = compared(world, out).comparisons
    assert (first.corrected, first.doubts, first.vouched_by) == (second.corrected, [], "labels")
    assert first.corrected.n == 10


def test_identical_answers_cost_no_label_where_the_items_have_no_input(out):
    world = World(old=0.5, new=0.6, cases=60)
    world.inputs["items"] = [{**item, "input": None} for item in world.items]
    with session(world, out) as address:
        assert len(Rater(address, world).rows(1000)) == 2 * (60 - len(world.tied))


def test_a_half_labelled_case_does_not_count_and_is_finished_first(out):
    world, results = World(old=0.5, new=0.6), []
    before = compared(world, labelled(world, out, 12)).comparisons[0].corrected
    with session(world, out, results) as address:
        (rater := Rater(address, world)).label(13, start=12)
        coming = rater.rows(30)
    assert results[0].comparison is None and "not settled yet" in results[0].to_markdown()
    after = compared(world, out).comparisons[0]
    assert (after.corrected, after.next_command.name) == (before, "label")
    with session(world, out) as address:
        assert Rater(address, world).rows(30) == coming


@pytest.mark.slow
def test_equal_systems_end_as_futile_before_the_cases_run_out(out):
    world, results = World(old=0.5, new="old in other words", cases=90), []
    with session(world, out, results) as address:
        (rater := Rater(address, world)).label(70)
        state = rater.wait_for("futile")
    assert state["asked"] == 70 < state["total"]
    assert "unlikely to settle" in results[0].to_markdown()
    assert results[0].comparison.decision.verdict == "inconclusive"


def test_two_raters_get_whole_cases_and_share_some(out):
    world = World(old=0.5, new=0.6)
    labelled(world, labelled(world, out, 12, rater="ann"), 12, rater="bob")
    cases = Counter((row["rater"], SheetKey.decode(row["sheet_key"]).id.split("-")[1]) for row in read(out))
    assert set(cases.values()) == {2}
    assert len(cases) - len({case for _, case in cases}) == 2


def test_the_page_s_download_counts_for_the_answers_behind_its_opaque_ids(out, tmp_path):
    world = World(old=0.5, new=0.6)
    with session(world, out) as address:
        rows = Rater(address, world).rows(12)
    download = [{"id": row["id"], "score": world.label_of(row), "sheet_key": row["key"]} for row in rows]
    unsaved = compared(world, write(tmp_path / "unsaved-labels.csv", download))
    assert unsaved.comparisons[0].corrected == compared(world, labelled(world, out, 12)).comparisons[0].corrected


def test_no_other_command_takes_the_file_for_a_random_draw(out, tmp_path):
    world = World(old=0.5, new=0.6)
    labelled(world, out, 20)
    audit = audit_judge(world.scores, out, label_design="random", **world.inputs).judges[0].criteria[0]
    assert (audit.verdict, codes(audit)[0]) == ("inconclusive", "labels_for_comparison")
    assert not audit.score.corrected.defined
    assert not any(each.corrected.defined for each in measure_systems(world.scores, human=out, **world.inputs).scores)
    comparison = compared(world, out).comparisons[0]
    assert comparison.corrected.defined and not comparison.candidate_corrected.defined
    with pytest.raises(InputError, match="can't build a random draw"):
        sample_for_labelling(world.scores, 10, human=out, **world.inputs)
    for file, human in ((out, None), (tmp_path / "new.csv", out)):
        with pytest.raises(InputError, match="can't build a random draw"):
            labelled(world, file, 0, baseline=None, human=human)
    with pytest.raises(InputError, match="drawn as a"):
        audit_judge(world.scores, out, label_design="stratified", **world.inputs)
    textless = [{key: item[key] for key in ("id", "system", "case")} for item in world.items]
    with pytest.raises(InputError, match="takes their texts"):
        compared(world, out, items=textless)


def test_with_no_identical_answers_the_file_is_a_random_draw(out):
    world = World(old=0.5, new=0.6, identical=0)
    labelled(world, out, 20)
    assert audit_judge(world.scores, out, **world.inputs).method.label_design == "random"
    assert compared(world, out).comparisons[0].candidate_corrected.defined


def test_an_audit_s_labels_count_but_their_file_is_left_to_the_audit(out, tmp_path):
    world = World(old=0.5, new=0.6)
    labelled(world, out, 10, baseline=None)
    with pytest.raises(InputError, match="drawn to audit the judge"):
        labelled(world, out, 0)
    with session(world, tmp_path / "more.csv", human=out) as address:
        asked = {world.item_of(row)["id"] for row in Rater(address, world).rows(1000)}
    assert asked.isdisjoint(SheetKey.decode(row["sheet_key"]).id for row in read(out))


@pytest.mark.slow
def test_a_run_file_and_its_export_find_the_same_ties(out, tmp_path):
    world, export = World(old=0.5, new=0.6, cases=60), tmp_path / "export.csv"
    run = score_items(world.items, world.inputs["rubric"], "mock", run=tmp_path / "run.db")
    with labelling(run, out, baseline="old") as address:
        Rater(address, world).label(20)
    export_scores(tmp_path / "run.db", export)
    from_run, from_export = (compare_systems(each, human=out, baseline="old").comparisons[0] for each in (run, export))
    assert from_run.corrected == from_export.corrected and from_run.corrected.n == 10


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "nobody"}, "must be one of"),
        ({"baseline": None, "margin": 0.02}, "is for a comparison"),
        ({"split": "test"}, "all the cases"),
        ({"margin": 3}, "the width of the scale"),
    ],
)
def test_what_could_never_settle_is_refused_before_any_label(out, options, message):
    with pytest.raises(InputError, match=message):
        labelled(World(old=0.5, new=0.6, cases=20), out, 0, **options)


@pytest.mark.slow
def test_unpaired_it_takes_an_answer_of_each_system_in_turn(out):
    world = World(old=0.2, new=0.9, identical=0)
    kept = [(item["system"] == "old") == (int(item["case"]) % 4 > 0) for item in world.items]
    world.scores, world.inputs["items"] = (list(compress(each, kept)) for each in (world.scores, world.items))
    with session(world, out, unpaired=True) as address:
        rater = Rater(address, world)
        systems = [world.item_of(row)["system"] for row in rater.rows(150)]
        rater.label(80)
        rater.wait_for("settled")
    assert all(first != second for first, second in zip(systems[::2], systems[1::2], strict=True))
    assert 0.3 < systems[::2].count("old") / 75 < 0.7
    assert compared(world, out, unpaired=True).decision.verdict == "ship"
    audit = audit_judge(world.scores, out, **world.inputs)
    # Three answers in four are the old system's, though half of the labels are.
    assert audit.method.label_design == "by_system"
    assert audit.judges[0].criteria[0].score.corrected.value == pytest.approx(0.75 * 0.2 + 0.25 * 0.9, abs=0.08)


@pytest.mark.slow
def test_with_a_pairwise_judge_it_asks_for_the_baseline_s_pairs(out):
    meetings = [("old", "new"), ("new", "old"), ("new", "other"), ("other", "old")] * 60
    items = [
        {"id": f"{a}-{b}-{n}", "input": f"Question {n}?", "system_a": a, "system_b": b}
        | {"output_a": "Good." if a == "new" else "Bad.", "output_b": "Good." if b == "new" else "Poor."}
        for n, (a, b) in enumerate(meetings)
    ]
    world = SimpleNamespace(
        scores=[{"id": item["id"], "score": "AB"[n % 3 == 0]} for n, item in enumerate(items)],
        inputs={"items": items, "rubric": rubric(PAIRWISE)},
        label_of=lambda row: {"Good.Poor.": "A", "Bad.Good.": "B"}.get(
            "".join(row["texts"][column][0]["text"] for column in ("output_a", "output_b")), "tie"
        ),
    )
    with session(world, out) as address:
        rater = Rater(address, world)
        assert rater.state()["total"] == 180
        rater.label(50)
        rater.wait_for("settled")
    result = compared(world, out)
    assert (result.decision.verdict, result.decision.candidate) == ("ship", "new")
    assert result.comparisons[0].candidate_corrected.value > 0.9
    assert "labels_for_comparison" in codes(audit_judge(world.scores, out, **world.inputs).judges[0].criteria[0])


@pytest.mark.slow
def test_the_page_takes_the_rater_off_the_answers_once_it_is_settled(tab, out):
    world = World(old=0, new=1)
    with session(world, out) as address:
        (rater := Rater(address, world)).label(19)
        assert tab.open(address).answer
        tab.press(world.label_of(rater.rows(20)[-1])[0])
        tab.wait_for("#outcome-text", "The comparison is settled")
        assert tab.in_view("#end") and not tab.in_view("#choices")
        tab.press("p")
        tab.reload()
        assert tab.wait_for("#outcome-text", "settled") and tab.in_view("#end")
    assert len(read(out)) == 20


def test_cases_that_one_system_lacks_are_named_before_any_label(out, capsys):
    world = World(old=0.5, new=0.6, cases=20)
    world.scores = world.scores[:-3]
    world.inputs["items"] = world.items[:-3]
    labelled(world, out, 0, partly_scored=True)
    assert "may never settle" not in capsys.readouterr().err
    labelled(world, out, 0)
    assert "has a score in 3 cases" in capsys.readouterr().err
