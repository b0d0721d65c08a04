"""Labels that are no evidence neither earn trust nor convict, and there is a way on from each."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest

from judgeaudit import InputError, ReadOptions, audit_judge, compare_systems, export_scores, score_items
from tests.support.tables import FIVE, PAIRWISE, audit_one, codes, drawn_sheet, items, read, rows, rubric, write

RIGHT = [n % 3 > 0 for n in range(120)]
WORDS = ["pass" if right else "fail" for right in RIGHT]
ITEMS = [{"id": f"i{n:05}", "input": f"Question {n:03}", "output": f"Answer {n:03}"} for n in range(120)]
WRONG = [item for item, right in zip(ITEMS, RIGHT, strict=True) if not right]


def exact(item, criterion):
    return WORDS[int(item.id[1:])]


def scored(items=ITEMS, **criterion):
    score_items(items, rubric(**criterion), "python:tests.audit.test_label_evidence:exact", "run.db", name="j")
    return "run.db"


def only(scores, labels, **options):
    return audit_judge(scores, labels, **options).judges[0].criteria[0]


def lead(found):
    return found.verdict, codes(found)[0]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_one_file_is_refused_with_flags_that_mend_it(cli):
    guesses = np.random.default_rng(0).choice(["pass", "fail"], 120)
    write("both.csv", [{"id": n, "judge_label": guesses[n], "human_label": WORDS[n]} for n in range(120)])
    refused = cli("audit", "both.csv", "--human", "./both.csv", "--gate")
    assert refused.exit_code == 2
    flags = shlex.split(refused.stderr.partition("which column is whose:")[2])
    assert cli("audit", "both.csv", "--human", "both.csv", "--gate", *flags).exit_code == 3


def test_the_same_column_is_refused_under_any_name():
    table = rows(WORDS, first=WORDS, second=WORDS)
    Path("link.csv").symlink_to(write("scores.csv", table))
    one_column = ReadOptions(columns={"scores.score": "first", "human.score": "first"})
    for scores, labels, reading in ((table, table, None), ("scores.csv", "link.csv", None), (table, table, one_column)):
        with pytest.raises(InputError, match=r"same column.*`ReadOptions\(columns=\.\.\.\)` takes scores.score"):
            audit_judge(scores, labels, reading=reading)
    assert only(table, table, reading=ReadOptions(columns={"human.score": "second"})).verdict == "trust"


def label_studio(annotations):
    def result(word, **more):
        return [{"from_name": "correct", "type": "choices", "value": {"choices": [word]}, **more}]

    tasks = [
        {"data": item, "predictions": [{"result": result(word)}], "annotations": annotations(n, word, result)}
        for n, (item, word) in enumerate(zip(ITEMS, WORDS, strict=True))
    ]
    Path("tasks.json").write_text(json.dumps(tasks))
    return "tasks.json"


@pytest.mark.parametrize(
    "annotations",
    [
        lambda n, word, result: [{"parent_prediction": n, "result": result(word, origin="prediction")}],
        lambda n, word, result: [{"result": result(word, origin="prediction" if n < 10 else "manual")}],
        lambda n, word, result: [{"result": result("fail", origin="prediction-changed")}] * (word == "pass"),
    ],
    ids=["accepted", "a few accepted", "corrections only"],
)
def test_labels_that_began_as_predictions_decide_nothing(annotations):
    found = only(label_studio(annotations), None)
    assert lead(found) == ("inconclusive", "labels_not_blind")
    assert "blind sheet" in found.next_step


def test_a_blind_sheet_is_the_way_on_from_prefilled_labels():
    export = label_studio(lambda n, word, result: [{"parent_prediction": n, "result": result(word)}])
    sheet = [row | {"score": WORDS[int(row["id"][1:])]} for row in drawn_sheet(export, 120)]
    assert only(export, sheet).verdict == only(export, (export, sheet)).verdict == "trust"


def test_a_label_edited_in_sight_of_the_score_counts_as_first_given():
    def annotations(n, word, result):
        blind = {"updated_at": "1", "result": result("pass" if n % 2 else "fail")}
        return [blind, {"updated_at": "2", "parent_prediction": n, "result": result(word)}]

    assert lead(only(label_studio(annotations), None)) == ("distrust", "kappa_below_gate")


def test_a_corrected_copy_of_the_scores_is_not_blind():
    export_scores(scored(), "scores.csv")
    corrected = read("scores.csv")
    corrected[0]["score"] = "pass"
    older = [{name: row[name] for name in ("id", "criterion", "score", "judge")} for row in corrected]
    assert lead(only("run.db", corrected)) == lead(only("run.db", older)) == ("inconclusive", "labels_not_blind")


def filled_sheet(run):
    return [row | {"score": WORDS[int(row["id"][1:])]} for row in drawn_sheet(run, 120)]


def test_labels_for_another_question_wait_for_a_flag(cli):
    sheet = write("sheet.csv", filled_sheet(scored(question="Is it right?")))
    assert only(scored(question="is it  RIGHT", levels={"pass": "Wholly."}), sheet).verdict == "trust"
    export_scores(scored(question="Is it polite?"), "scores.csv")
    for scores, given in (("run.db", None), ("scores.csv", None), (rows(WORDS), rubric(question="Is it polite?"))):
        found = only(scores, sheet, rubric=given)
        assert lead(found) == ("inconclusive", "labels_other_question")
        assert '"Is it right?", and the judge was asked "Is it polite?"' in found.summary
    assert "`ReadOptions(same_question=True)`" in found.next_step
    assert cli("audit", "run.db", "--human", sheet, "--same-question", "--gate").exit_code == 0


def test_labels_on_another_scale_do_not_convict():
    scores = [1 + n % 5 for n in range(120)]
    sheet = drawn_sheet(rows(scores), 120, rubric=rubric(FIVE))
    labels = [row | {"score": scores[int(row["id"][1:])]} for row in sheet]
    found = audit_one([2 * each for each in scores], labels, {"type": "ordinal", "min": 1, "max": 10})
    assert (found.verdict, set(codes(found))) == ("inconclusive", {"labels_other_question", "no_items"})


CHANGED = [item | {"output": "Something else."} if n < 2 else item for n, item in enumerate(ITEMS)]


def test_ids_used_again_withhold_trust_until_their_labels_are_settled():
    scored()
    export_scores(scored(CHANGED[:2]), "scores.csv")
    for scores in ("run.db", "scores.csv"):
        assert lead(only(scores, rows(WORDS))) == ("inconclusive", "labels_other_answer")
    assert "2 labelled answers has changed (i00000, i00001)" in only("run.db", rows(WORDS)).summary
    with_their_texts = rows(WORDS, output=[item["output"] for item in CHANGED])
    for labels in (rows(WORDS)[2:], filled_sheet("run.db"), with_their_texts):
        assert only("run.db", labels).verdict == "trust"
    assert only("run.db", rows(WORDS), reading=ReadOptions(same_answers=True)).verdict == "trust"


def test_other_texts_beside_the_labels_or_in_the_items_withhold_trust():
    assert lead(only(scored(), rows(WORDS), items=CHANGED)) == ("inconclusive", "labels_other_answer")
    as_labelled = [item["output"] for item in ITEMS]
    assert lead(only(rows(WORDS), rows(WORDS, output=as_labelled), items=CHANGED))[1] == "labels_other_answer"
    respaced = [f" {text.upper()}. " for text in as_labelled]
    assert only(rows(WORDS), rows(WORDS, output=respaced), items=ITEMS).verdict == "trust"


def test_the_sound_labels_can_still_convict():
    found = only(rows(["pass"] * 120), rows(WORDS, blind=["no"] * 5 + ["yes"] * 115))
    assert (found.verdict, found.labels.compared) == ("distrust", 115)


def test_labels_in_doubt_do_not_vouch_in_a_comparison():
    result = compare_systems(rows(WORDS), rows(WORDS), human=(rows(WORDS, blind="no"), rows(WORDS, blind="no")))
    assert result.comparisons[0].vouched_by is None
    assert "began as the judge's scores" in result.notes[0]


@pytest.mark.parametrize(
    "criterion",
    [
        {"question": f"Is it right? These are wrong: {'; '.join(item['output'] for item in WRONG)}"},
        {"examples": [item | {"score": "fail"} for item in WRONG]},
        {"examples": [{"output": item["output"].lower(), "score": "fail"} for item in WRONG]},
        {"levels": {"fail": "\n".join(f'- "{item["output"]}."' for item in WRONG)}},
        {"template": f"Wrong: {', '.join(item['output'] for item in WRONG)}.\n{{{{ output }}}}"},
    ],
    ids=["question", "examples", "bare examples", "levels", "template"],
)
def test_answers_in_the_prompt_count_as_misses(criterion):
    export_scores(scored(**criterion), "scores.csv")
    for scores in ("run.db", "scores.csv"):
        found = only(scores, rows(WORDS))
        assert lead(found) == ("inconclusive", "labels_seen")
        assert found.seen.labelled == [item["id"] for item in WRONG]
        assert "Use it" not in found.next_step


def test_deleting_the_seen_answers_labels_does_not_earn_trust():
    shown = {item["id"] for item in WRONG[:20]}
    run = scored(examples=[item | {"score": "fail"} for item in WRONG[:20]])
    assert lead(only(run, [row for row in rows(WORDS) if row["id"] not in shown])) == ("inconclusive", "labels_seen")


def test_two_examples_cost_little():
    found = only(scored(examples=[item | {"score": "fail"} for item in WRONG[:2]]), rows(WORDS))
    assert lead(found) == ("trust", "gates_met")
    assert found.seen.gates[2].estimate.value == 38 / 40
    assert "examples_labelled" in codes(found)


def test_a_part_of_a_long_answer_is_a_quotation_and_a_stock_phrase_is_not():
    story = "The ferry left at dawn, reached the second island by noon, and was held there by fog until the next day."
    texts = [
        f"Well. {story} So it goes.",
        "I do not know",
        "I do not know",
        "Yes",
        *(each["output"] for each in ITEMS[4:]),
    ]
    items = [item | {"output": text} for item, text in zip(ITEMS, texts, strict=True)]
    question = f'Yes or no: is it right? "I do not know" fails, and so does "...{story[10:]}"'
    assert only(scored(items, question=question), rows(WORDS)).seen.labelled == ["i00000"]


@pytest.mark.parametrize("passes", [RIGHT, [n % 10 > 0 for n in range(200)]], ids=["two thirds", "nine tenths"])
@pytest.mark.parametrize(
    ("by_judge", "by_people", "flag"),
    [
        (("pass", "fail"), ("false", "true"), "--label true=fail --label false=pass"),
        (("true", "false"), ("0", "1"), "--label 1=fail --label 0=pass"),
        (("no", "yes"), ("pass", "fail"), "--lower-is-better score"),
        (("true", "false"), ("false", "true"), None),
        (("pass", "fail"), ("fail", "pass"), None),
    ],
)
def test_reversed_labels_are_asked_about_with_flags_that_work(cli, passes, by_judge, by_people, flag):
    write("scores.csv", rows([by_judge[not each] for each in passes]))
    write("labels.csv", rows([by_people[not each] for each in passes]))
    found = only("scores.csv", "labels.csv")
    assert lead(found) == ("distrust", "labels_reversed")
    on_the_command_line = cli.json("audit", "scores.csv", "--human", "labels.csv")["judges"][0]["criteria"][0]
    assert on_the_command_line["reversal"]["flags"] == flag
    assert ("--" in on_the_command_line["next_step"]) == ("ReadOptions(" in found.next_step) == bool(flag)
    if flag:
        reading = eval(found.reversal.flags.strip("`"), {"ReadOptions": ReadOptions})
        assert only("scores.csv", "labels.csv", reading=reading).verdict == "trust"
        assert cli("audit", "scores.csv", "--human", "labels.csv", "--gate", *flag.split()).exit_code == 0


def test_a_reversed_scale_or_pair_is_asked_about_without_flags():
    scores, sides = [1 + n % 5 for n in range(100)], ["A", "B"] * 50
    for found in (audit_one(scores, [6 - each for each in scores], FIVE), audit_one(sides, sides[::-1], PAIRWISE)):
        assert (*lead(found), found.reversal.flags) == ("distrust", "labels_reversed", None)


def test_a_judge_that_guesses_or_is_misled_by_pairs_is_not_called_reversed():
    assert "labels_reversed" not in codes(audit_one(["pass", "fail"] * 60, WORDS))
    misled = ["B", "A"] * 82 + ["A", "B"] * 18
    found = audit_one(misled, ["A", "B"] * 100, PAIRWISE)
    assert (found.agreement.kappa.value, codes(found)[0]) == (-0.64, "kappa_below_gate")


def test_labels_on_one_system_do_not_speak_for_another():
    truth = ["pass", "fail"] * 200
    answers = items([20] * 400, system=["a"] * 150 + ["b"] * 250)
    assert codes(audit_one(truth, rows(truth)[:150], items=answers))[0] == "labels_cover_part"
