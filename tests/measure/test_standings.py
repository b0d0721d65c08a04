"""The table that `measure` gives for a pairwise judge."""

from itertools import combinations

import numpy as np
import pytest
from scipy import special

from judgeaudit import InputError, measure_systems, sample_for_labelling
from tests.support.tables import PAIRWISE, read, rubric, write

RUBRIC = rubric(PAIRWISE)
SPREAD = {"ash": 1.5, "birch": 0.0, "cedar": 0.0, "elm": -1.5}
TRUTH = {"ash": 0.863, "birch": 0.5, "cedar": 0.5, "elm": 0.137}
EQUAL = dict.fromkeys(SPREAD, 0.0)


class Arena:
    """People's preferences between systems. The first by name is always answer A."""

    def __init__(self, strengths=SPREAD, each=200, matchups=None, seed=0):
        self.random = np.random.default_rng(seed)
        pairs = list(matchups or combinations(strengths, 2)) * each
        self.items = [
            {"id": f"p{n:05}", "output_a": f"One {n:05}", "output_b": f"Two {n:05}", "system_a": a, "system_b": b}
            for n, (a, b) in enumerate(pairs)
        ]
        wins = self.random.random(len(pairs)) < special.expit([strengths[a] - strengths[b] for a, b in pairs])
        self.people = {item["id"]: "A" if won else "B" for item, won in zip(self.items, wins, strict=True)}

    def scores(self, orders=("AB", "BA"), favours=None, first_slot=0.0, fails=None, status=""):
        def judged(item, order):
            score, named = self.people[item["id"]], {item.get("system_a"): "A", item.get("system_b"): "B"}
            if fails in named and fails and score != named[fails]:
                return {"score": "", "status": status}
            if favours in named and favours and self.random.random() < 0.7:
                score = named[favours]
            return {"score": order[0] if self.random.random() < first_slot else score}

        return [{"id": item["id"], "order": order} | judged(item, order) for item in self.items for order in orders]

    def labels(self, n):
        return [{"id": each, "score": self.people[each]} for each in self.random.choice(list(self.people), n, False)]

    def measure(self, scores=None, human=None, **options):
        return measure_systems(scores or self.scores(), human, items=self.items, rubric=RUBRIC, **options)


def by_system(result):
    return {row.system: row for row in result.scores}


def verdicts(result):
    return {row.system: row.verdict for row in result.scores}


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


def words(result):
    return " ".join(result.to_markdown().split())


def test_the_best_comes_first_and_equal_neighbours_are_not_told_apart():
    arena = Arena()
    result = arena.measure(human=arena.labels(300))
    first, second, third, last = result.scores
    assert (first.system, last.system) == ("ash", "elm")
    assert all(covers(row.corrected, TRUTH[row.system]) for row in result.scores)
    assert [row.standing.beats_next for row in result.scores] == [True, False, True, None]
    assert (first.standing.beats, second.standing.beats) == (second.system, "elm")
    assert f"can't be told apart: {second.system} and {third.system}." in words(result)
    assert "1,200 pairs" in result.summary and "labels on 300" in result.summary


@pytest.mark.parametrize("habit", [{"favours": "ash"}, {"first_slot": 0.6, "orders": ["AB"]}])
def test_labels_take_out_a_lead_that_only_the_judge_sees(habit):
    arena = Arena(EQUAL)
    result = arena.measure(arena.scores(**habit), arena.labels(200), at_least={"quality": 0.6})
    ash = by_system(result)["ash"]
    assert ash.judge.low > 0.7 and covers(ash.corrected, 0.5) and ash.corrected.value < 0.6
    assert ash.verdict != "met" and not any(row.standing.beats for row in result.scores)


def test_a_stratified_sheet_is_weighted_back(tmp_path):
    arena = Arena()
    scores = arena.scores(orders=["AB"], first_slot=0.5)
    sample_for_labelling(scores, out=tmp_path / "s.csv", items=arena.items, rubric=RUBRIC, n=300, stratify=True)
    sheet = write(tmp_path / "s.csv", [row | {"quality": arena.people[row["id"]]} for row in read(tmp_path / "s.csv")])
    for row in arena.measure(scores, sheet).scores:
        assert covers(row.corrected, TRUTH[row.system]) and row.corrected.high - row.corrected.low < 0.3


@pytest.mark.parametrize("order", ["AB", "BA"])
def test_without_labels_one_order_meets_no_limit_and_shows_no_lead(order):
    arena = Arena(EQUAL)
    result = arena.measure(arena.scores([order], first_slot=0.7), at_least={"quality": 0.6}, strict=False)
    assert set(verdicts(result).values()) == {"inconclusive"}
    assert not any(row.standing.beats for row in result.scores)
    assert (
        words(result).count("The judge saw 1,200 pairs in one order only") == 1
        and "both orders" in result.scores[0].next_step
    )


def test_without_labels_both_orders_decide_only_if_not_strict():
    arena, limit = Arena(), {"quality": 0.7}
    assert set(verdicts(arena.measure(at_least=limit)).values()) == {"inconclusive"}
    result = arena.measure(at_least=limit, strict=False)
    assert verdicts(result) == {"ash": "met", "birch": "missed", "cedar": "missed", "elm": "missed"}
    assert "favours a system" in words(result) and "one order" not in words(result)


def test_labels_that_contradict_the_judge_stop_a_pass_on_its_word():
    arena = Arena(EQUAL)
    result = arena.measure(arena.scores(favours="elm"), arena.labels(60), at_least={"quality": 0.55}, strict=False)
    assert verdicts(result)["elm"] == "inconclusive"


@pytest.mark.parametrize("status", ["", "abstained"])
def test_a_judge_that_gives_no_score_to_a_systems_losses_does_not_pass_it(status):
    arena = Arena(EQUAL)
    scores = arena.scores(fails="birch", status=status)
    birch = by_system(arena.measure(scores, at_least={"quality": 0.7}, strict=False))["birch"]
    assert birch.judge.value == 1 and birch.judge.low < 0.55 and birch.verdict == "inconclusive"
    assert birch.unscored > 250 and birch.doubts[0].code in ("too_many_failed", "too_few_decided")
    assert covers(by_system(arena.measure(scores, arena.labels(200)))["birch"].corrected, 0.5)


def test_pairs_with_no_row_are_bounded_too():
    arena = Arena(EQUAL)
    scores = [row for row in arena.scores(fails="birch") if row["score"]]
    assert by_system(arena.measure(scores))["birch"].judge.low < 0.55


def test_repeats_and_orders_do_not_count_as_more_pairs():
    arena = Arena(each=30)
    repeated = [row | {"repeat": repeat} for row in arena.scores() for repeat in (1, 2, 3)]
    once, often = arena.measure(arena.scores(["AB"])), arena.measure(repeated)
    assert [row.judge for row in once.scores] == [row.judge for row in often.scores]


def test_systems_that_never_meet_are_ranked_apart():
    arena = Arena(matchups=[("ash", "birch"), ("cedar", "elm")])
    result = arena.measure(human=arena.labels(150))
    places = [(row.system, row.standing.league, row.standing.place, row.standing.beats) for row in result.scores]
    assert places == [("ash", 1, 1, "birch"), ("birch", 1, 2, None), ("cedar", 2, 1, "elm"), ("elm", 2, 2, None)]
    assert "never meet" in result.summary and "can't be compared" in words(result)


def test_a_system_paired_with_itself_is_left_out():
    arena = Arena(each=20, matchups=[("ash", "elm"), ("ash", "ash")])
    result = arena.measure()
    assert [row.answers for row in result.scores] == [20, 20]
    assert any("20 pairs, where the same system wrote both" in note for note in result.notes)
    with pytest.raises(InputError, match="the same system wrote both"):
        Arena(each=5, matchups=[("ash", "ash")]).measure()


def test_a_system_that_is_in_no_table_meets_no_limit():
    arena = Arena(matchups=[("ash", "birch"), ("elm", "elm")])
    result = arena.measure(at_least={"quality": 0.05}, strict=False)
    assert verdicts(result) == {"ash": "met", "birch": "met", "elm": "inconclusive"}


def test_pairs_that_name_no_system_are_between_a_and_b():
    scores = [{"id": n, "score": "B" if n % 4 else "tie"} for n in range(40)]
    result = measure_systems(scores, rubric=RUBRIC)
    assert [(row.system, row.judge.value) for row in result.scores] == [("B", 0.875), ("A", 0.125)]
    assert "system_a" in words(result)


@pytest.mark.parametrize("column", ["system_a", "system_b"])
def test_a_pair_that_lacks_a_name_is_refused(column):
    arena = Arena(each=5)
    scores, arena.items[3][column] = arena.scores(), ""
    with pytest.raises(InputError, match="p00003"):
        arena.measure(scores)


def test_too_many_systems_are_refused():
    names = {f"s{n}": 0.0 for n in range(101)}
    with pytest.raises(InputError, match=r"101 systems.*at most 100"):
        Arena(names, each=1, matchups=[("s0", each) for each in list(names)[1:]]).measure()


@pytest.mark.parametrize("design", ["handpicked", "balanced"])
def test_labels_that_cannot_stand_for_the_rest_correct_nothing(design):
    arena = Arena()
    result = arena.measure(human=arena.labels(300), label_design=design, at_least={"quality": 0.05})
    assert not any(row.corrected.defined for row in result.scores) and result.verdict == "inconclusive"


def test_final_labels_that_side_with_the_judge_earn_no_lead():
    arena = Arena(EQUAL)
    scores, first = arena.scores(["AB"], favours="ash"), [row | {"rater": "ann"} for row in arena.labels(300)]
    judged = {row["id"]: row["score"] for row in scores}
    finals = [
        row | {"rater": "bob", "score": judged[row["id"]], "final": "yes"}
        for row in first
        if judged[row["id"]] != row["score"]
    ]
    ash = by_system(arena.measure(scores, first + finals, at_least={"quality": 0.65}))["ash"]
    assert ash.verdict == "inconclusive" and ash.doubts[0].code == "finals_overturn" and ash.standing.beats is None


def test_pairs_to_which_the_criterion_does_not_apply_leave_the_rest_measurable():
    arena = Arena()
    moot = set(list(arena.people)[::5])
    scores = [row | {"score": "", "status": "not_applicable"} if row["id"] in moot else row for row in arena.scores()]
    labels = [row | {"score": "not_applicable"} if row["id"] in moot else row for row in arena.labels(400)]
    for row in arena.measure(scores, labels).scores:
        assert covers(row.corrected, TRUTH[row.system]) and row.corrected.high - row.corrected.low < 0.17


def test_a_slice_needs_every_system():
    arena = Arena()
    for n, item in enumerate(arena.items):
        item["topic"] = "law" if n % 60 == 0 else ("art", "maths")[n // 6 % 2]
    result = arena.measure(human=arena.labels(300), by="topic")
    slices = result.scores[0].slices
    assert [each.value for each in slices] == ["art", "maths"]
    assert all(covers(each.corrected, TRUTH["ash"]) for each in slices)
    assert any('1 value of "topic"' in note for note in result.notes)


@pytest.mark.parametrize(("floor", "code"), [(0.05, 0), (0.5, 3), (0.13, 4)])
def test_the_gate_follows_the_rows(cli, floor, code):
    arena = Arena()
    files = [write("s.csv", arena.scores()), "--items", write("i.csv", arena.items)]
    files += ["--human", write("h.csv", arena.labels(400))]
    assert cli("measure", *files, "--at-least", f"score={floor}", "--gate").exit_code == code
