"""Ways to an unearned "ship" with pairs, A/B tests and identical answers. All labels here are simulated."""

import numpy as np
import pytest

from judgeaudit import InputError, audit_judge, compare_systems
from tests.compare.test_layouts import (
    LOSS,
    PAIRWISE,
    WIN,
    a_b_test,
    choices,
    mixed,
    on_pairs,
    pair_items,
    passes,
    unpaired,
)
from tests.support.systems import World
from tests.support.tables import rows


def codes(result):
    return [each.code for each in result.comparisons[0].doubts]


@pytest.mark.parametrize("has_row", [True, False])
@pytest.mark.parametrize("baseline", ["old", "new"])
def test_a_pair_that_lost_one_order_is_no_win_for_the_first_slot(has_row, baseline):
    def compared(first, second):
        items = pair_items(400, new_is_a=lambda n: True)
        scores = choices(items, first, order="AB") + choices(items, second, order="BA")
        return on_pairs([row for row in scores if has_row or row["score"]], items, baseline=baseline, strict=False)

    assert codes(compared([WIN] * 400, [None] * 120 + [LOSS] * 280)) == ["one_order"]
    honest = mixed(280, 0, 120)
    assert compared(honest, [None] * 30 + honest[30:]).gate_exit_code == (0 if baseline == "old" else 3)


def saved_audit(folder, items, judged, truth):
    audit = audit_judge(choices(items, judged), choices(items, truth), items=items, rubric=PAIRWISE)
    assert audit.verdict == "trust"
    (saved := folder / "audit.json").write_text(audit.model_dump_json())
    return saved


@pytest.mark.parametrize("favoured", [WIN, LOSS])
def test_a_saved_audit_does_not_vouch_for_a_pairwise_judge_that_favours_a_system(favoured, tmp_path):
    items, truth = pair_items(600), mixed(300, 0, 300)
    judged = np.where(np.random.default_rng(1).random(600) < 0.16, favoured, truth).tolist()
    result = on_pairs(choices(items, judged), items, audit=saved_audit(tmp_path, items, judged, truth))
    assert result.gate_exit_code == 4 and "differently" in result.decision.reason


def test_a_noisy_fair_judge_is_not_said_to_favour_the_weaker_system(tmp_path):
    items, truth = pair_items(600), mixed(420, 0, 180)
    judged = (np.where(np.random.default_rng(1).random(600) < 0.08, -1, 1) * truth).tolist()
    assert (
        on_pairs(choices(items, judged), items, audit=saved_audit(tmp_path, items, judged, truth)).gate_exit_code == 0
    )


def test_the_audited_pairs_are_not_said_to_be_shorter_than_themselves(tmp_path):
    def padded(text):
        return text + " more" * (30 if text.startswith("new") else 5)

    items = [item | {name: padded(item[name]) for name in ("output_a", "output_b")} for item in pair_items(300)]
    truth = mixed(190, 0, 110)
    result = on_pairs(choices(items, truth), items, audit=saved_audit(tmp_path, items, truth, truth))
    assert "far shorter" not in result.decision.reason and result.gate_exit_code == 0


def test_a_kind_of_answer_that_only_one_system_has_cannot_be_left_unscored():
    scores, items = a_b_test(passes(240, 400), [1] * 240 + [0] * 160)
    items = [item | {"finish": "error" if n >= 700 else "stop"} for n, item in enumerate(items)]
    assert codes(unpaired(scores[:700], items, human=scores[:700:2])) == ["too_many_failed"]
    apart = compare_systems(scores[:400], scores[400:700], items=items, unpaired=True, strict=False)
    assert codes(apart) == ["too_many_failed"]
    assert unpaired(scores[:700], items, human=scores[:700:2], partly_scored=True).gate_exit_code == 0
    scores, items = a_b_test(passes(240, 400), passes(320, 400))
    items = [item | {"language": "en" if n % 4 else "fr"} for n, item in enumerate(items)]
    assert unpaired([row for n, row in enumerate(scores) if n % 4], items, strict=False).gate_exit_code == 0


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        (passes(240, 400), passes(240, 300) + [0] * 100, 4),
        (passes(130, 300) + [1] * 100, passes(240, 400), 4),
        (passes(240, 400), passes(320, 400), 0),
    ],
)
def test_labels_on_unscored_answers_count_in_an_a_b_test(old, new, code):
    scores, items = a_b_test(old, new)
    assert unpaired(scores[:300] + scores[400:700], items, human=scores, partly_scored=True).gate_exit_code == code


@pytest.mark.parametrize(("unnamed", "code"), [(100, 4), (5, 0)])
def test_scores_that_name_no_system_may_be_the_losses(unnamed, code):
    scores, items = a_b_test(passes(240, 400), [1] * 300 + [0] * 100)
    assert unpaired(scores, items[:-unnamed], strict=False).gate_exit_code == code
    items = pair_items(400)
    scores = choices(items, [WIN] * 250 + [LOSS] * 150)
    assert on_pairs(scores, items[:-unnamed], strict=False).gate_exit_code == code
    assert on_pairs(scores, items[:-unnamed], strict=False, partly_scored=True).gate_exit_code == 0


def test_a_pairwise_criterion_whose_pairs_name_no_systems_is_not_passed_over():
    scores, items = a_b_test(passes(100, 300), passes(200, 300), criterion="safe")
    rubric = {**PAIRWISE, "criteria": [*PAIRWISE["criteria"], {"name": "safe", "question": "Is it safe?"}]}
    rubric["criteria"][1]["scale"] = {"type": "binary"}
    named = pair_items(200)
    scores += choices(named, mixed(150, 0, 50), criterion="q")
    bare = [{name: value for name, value in item.items() if "system" not in name} for item in named]
    result = unpaired(scores, items + bare, rubric=rubric, strict=False)
    assert result.gate_exit_code == 4 and "system_a" in result.decision.next_step
    assert unpaired(scores, items + named, rubric=rubric, strict=False).gate_exit_code == 0


def test_pairs_in_two_files_are_told_what_to_give():
    scores = choices(pair_items(20), mixed(10, 0, 10))
    with pytest.raises(InputError, match="one file of scores"):
        compare_systems(scores, list(scores), rubric=PAIRWISE)


@pytest.mark.parametrize("hidden", [300, 290])
def test_placeholder_texts_are_no_ties_where_a_few_labels_cannot_show_it(hidden):
    world = World(old=0.8, new=0.6, identical=0, seed=1)
    items = [item | {"output": "(left out)"} if int(item["case"]) < hidden else item for item in world.items]
    human = [row for row in world.human if int(row["id"].split("-")[1]) % 10 == 0]
    result = compare_systems(world.scores, human=human, baseline="old", margin=0.05, **world.inputs | {"items": items})
    assert (result.gate_exit_code != 0, result.comparisons[0].corrected.n) == (True, 30)


def test_a_copy_of_the_baseline_is_not_worse():
    world = World(old=0.8, new="old")
    human = [row for row in world.human if int(row["id"].split("-")[1]) % 3 == 0]
    assert compare_systems(world.scores, human=human, baseline="old", margin=0.05, **world.inputs).gate_exit_code == 0


def test_an_a_b_test_that_ships_says_what_it_assumes():
    old, new = passes(240, 400), passes(320, 400)
    assert "at random" in unpaired(*a_b_test(old, new), strict=False).decision.next_step
    assert "at random" not in compare_systems(rows(old), rows(new), strict=False).decision.next_step
