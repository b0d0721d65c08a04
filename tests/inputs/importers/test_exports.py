"""Each importer, on files that the real tool wrote (see makers/)."""

import json
import math
import random
import shutil
from pathlib import Path

import pytest

from judgeaudit.errors import InputError
from judgeaudit.evidence.build import Sources
from judgeaudit.inputs.importers.inspect_ai import zipfile
from judgeaudit.inputs.options import ReadOptions
from tests.support.tables import as_read

FILES = Path(__file__).parent / "files"
EXPORTS = sorted(path.name for path in FILES.iterdir())


def loaded(file, human=None, scale=None, rubric=None, **reading):
    scores, labels = as_read(
        Sources(FILES / file, human=human, scale=scale, rubric=rubric, reading=ReadOptions(**reading))
    )
    return scores, labels.ratings


def values(ratings, criterion):
    rows = (row for row in ratings.rows() if row.criterion == criterion)
    return {row.id: row.status if math.isnan(row.value) else row.value for row in rows}


def sheet(column="score", **labels):
    return [{"id": item, column: label} for item, label in labels.items()]


def edited(tmp_path, file, change):
    document = json.loads((FILES / file).read_text())
    change(document)
    (tmp_path / file).write_text(json.dumps(document))
    return tmp_path / file


@pytest.mark.parametrize("file", ["inspect.eval", "inspect.json"])
def test_inspect_brings_grades_dict_scores_and_items(file):
    scores, _ = loaded(file, scale="1-5")
    assert values(scores.ratings, "model_graded_qa") == {"legs": 1, "boil": 0, "kettle": 1, "moon": "unparsed"}
    assert values(scores.ratings, "brief") == {"legs": 1, "boil": 1, "kettle": 0, "moon": "error"}
    assert values(scores.ratings, "clarity") == {"legs": 5, "boil": 5, "kettle": 2, "moon": 5}
    assert scores.judge_names == ["mockllm/grader"]
    assert "Too low. GRADE: I" in scores.ratings.explanation
    legs = scores.items["legs"]
    assert (legs.output, legs.reference, legs.system) == ("A spider has eight legs.", "Eight", "mockllm/writer")
    assert legs.fields == {"topic": "l"}
    assert [message.role for message in scores.items["kettle"].input] == ["system", "user"]


def test_a_scorer_of_unknown_scale_stands_in_the_way_only_when_it_is_labelled():
    scores, _ = loaded("inspect.eval")
    assert [each.name for each in scores.rubric.criteria] == ["model_graded_qa", "brief"]
    assert any('"clarity" is unknown' in note for note in scores.notes)
    with pytest.raises(InputError, match="`scale`"):
        loaded("inspect.eval", sheet("clarity", legs=4))


def test_inspect_epochs_are_items_of_one_group_and_an_edit_is_not_the_judges_score():
    scores, _ = loaded("inspect-epochs.eval")
    expected = {"legs": 1, "boil": 0, "kettle": 0.5, "moon": "error"}
    assert values(scores.ratings, "model_graded_qa") == {f"{k}#{n}": v for k, v in expected.items() for n in (1, 2)}
    assert set(scores.ratings.repeat) == {1}
    assert scores.items["legs#2"].group == "legs"


@pytest.mark.parametrize(("label", "value"), [("P", 0.5), ("fail", 0), ("c", None)])
def test_partial_credit_meets_letters_and_pass_fail(label, value):
    scores, labels = loaded("inspect-epochs.eval", sheet(**{"kettle#1": label, "boil#1": "I"}))
    assert values(scores.ratings, "model_graded_qa")["kettle#1"] == (value or 0)
    assert values(labels, "model_graded_qa") == {"kettle#1": 1 if value is None else value, "boil#1": 0}


def test_inspect_attachments_and_the_older_mark_of_a_missing_grade(tmp_path):
    def change(log):
        samples = {sample["id"]: sample for sample in log["samples"]}
        samples["moon"]["scores"]["model_graded_qa"].update(value="I", reason=None)
        kettle = samples["kettle"]
        key, kettle["output"]["completion"] = next(iter(kettle["attachments"])), ""
        kettle["output"]["choices"][0]["message"]["content"] = f"attachment://{key}"
        kettle["attachments"][key] = "From the attachment."

    scores, _ = loaded(edited(tmp_path, "inspect.json", change))
    assert scores.items["kettle"].output == "From the attachment."
    assert values(scores.ratings, "model_graded_qa")["moon"] == "unparsed"


def repacked(path, more):
    with zipfile.ZipFile(FILES / "inspect.eval") as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        assert {each.compress_type for each in old.infolist()} == {zipfile.ZIP_ZSTANDARD}
        for name, content in ({name: old.read(name) for name in old.namelist()} | more).items():
            new.writestr(name, content)
    return path


def test_deflated_archives_are_read_and_swollen_ones_refused(tmp_path):
    assert loaded(repacked(tmp_path / "old.eval", {}))[0].items == loaded("inspect.eval")[0].items
    with pytest.raises(InputError, match="past the limit"):
        loaded(repacked(tmp_path / "big.eval", {"samples/big.json": b" " * 60_000_000}))


def test_promptfoo_systems_and_failures(cli):
    scores, _ = loaded("promptfoo-systems.json")
    correct = values(scores.ratings, "correct")
    assert [correct[f"{name}/old/plain"] for name in ("legs", "boil", "moon")] == [1, 0, "error"]
    assert "moon/new/plain" not in correct
    assert scores.judge_names == ["grader"]
    compared = cli.json("compare", FILES / "promptfoo-systems.json", "--baseline", "old/plain")["comparisons"]
    assert {each["candidate"]: (each["pairs"], each["wins"]) for each in compared} == {
        "new/plain": (3, 1),
        "new/prompt2": (3, 1),
        "old/prompt2": (3, 0),
    }


def test_promptfoo_repeats_are_items_of_one_group():
    scores, _ = loaded("promptfoo-repeats.json")
    assert values(scores.ratings, "contains") == {f"{n}#{run}": n == 1 for n in (1, 2, 3, 4) for run in (1, 2)}
    assert scores.items["2#2"].group == "2"


def test_promptfoo_ratings_are_labels_and_never_the_judges_verdict(tmp_path):
    scores, labels = loaded("promptfoo.json")
    assert values(labels, "overall") == {"1": 1, "2": 0, "3": 0}
    assert values(scores.ratings, "overall") == {"1": 1, "2": 0, "3": 0, "4": "error"}

    def overrule(run):
        grading = run["results"]["results"][1]["gradingResult"]
        grading["pass"] = grading["componentResults"][-1]["pass"] = True

    scores, labels = loaded(edited(tmp_path, "promptfoo.json", overrule))
    assert (values(scores.ratings, "overall")["2"], values(labels, "overall")["2"]) == (0, 1)


def test_given_labels_replace_an_exports_own():
    scores, labels = loaded("promptfoo.json", sheet("correct", **{"3": "pass"}))
    assert (len(labels), values(scores.ratings, "correct")["3"]) == (1, 1)
    assert values(loaded("promptfoo.json", sheet(**{"3": "pass"}))[1], "overall") == {"3": 1}


def test_deepeval_scores_meet_numbers_and_its_verdicts_meet_pass_fail():
    scores, _ = loaded("deepeval.json", sheet(legs=0.8, boil=0))
    assert values(scores.ratings, "Correct") == {"legs": 0.9, "boil": 0.2, "kettle": 0.7, "moon": "error"}
    assert (scores.rubric.criteria[0].pass_at, scores.judge_names, scores.items["legs"].system) == (
        0.7,
        ["stand-in"],
        "writer",
    )
    scores, labels = loaded(
        "deepeval.json", sheet(legs="good", boil="fail", moon=-1), labels={"good": "pass"}, missing=["-1"]
    )
    assert values(scores.ratings, "Correct") == {"legs": 1, "boil": 0, "kettle": 1, "moon": "error"}
    assert values(labels, "Correct") == {"legs": 1, "boil": 0}


def test_a_binary_rubric_takes_the_verdicts():
    rubric = {"name": "r", "criteria": [{"name": "correct", "question": "?", "scale": {"type": "binary"}}]}
    assert values(loaded("deepeval.json", rubric=rubric)[0].ratings, "correct")["kettle"] == 1


def test_deepeval_where_lower_is_better(tmp_path):
    def invert(run):
        for case in run["testCases"]:
            case["metricsData"][0]["success"] ^= True

    scores, _ = loaded(edited(tmp_path, "deepeval.json", invert))
    assert values(scores.ratings, "Correct") == {"legs": 0, "boil": 1, "kettle": 0, "moon": "error"}


def test_deepeval_positional_names_are_noted_and_shown_when_labels_miss_them():
    assert any("positions" in note for note in loaded("deepeval-latest.json")[0].notes)
    with pytest.raises(InputError, match=r'"legs".*"test_case_0"'):
        loaded("deepeval-latest.json", sheet(legs="pass"))


def test_deepeval_conversations():
    item = loaded("deepeval-chats.json")[0].items["boil"]
    assert (item.input_text, item.output) == ("user: At what temperature does water boil?", "It boils at 70 C.")


def test_label_studio_annotations_are_labels_and_predictions_scores():
    expected = {("legs", "1", 1), ("legs", "2", 1), ("boil", "1", 0), ("kettle", "1", 1), ("kettle", "2", 0)}
    for scores, labels in (loaded("label-studio.json"), loaded("deepeval.json", FILES / "label-studio.json")):
        assert {(row.id, row.source, row.value) for row in labels.rows()} == expected
        assert scores.judge_names == ["stand-in"]
    assert values(loaded("label-studio.json")[0].ratings, "correct") == {"legs": 1, "boil": 0, "kettle": 1, "moon": 1}


def test_label_studio_joins_on_a_key_of_its_data(tmp_path):
    file = edited(tmp_path, "label-studio.json", lambda tasks: [task["data"].pop("id") for task in tasks])
    scores = [{"id": "s-legs", "clarity": 3}]
    with pytest.raises(InputError, match=r'task 1.*columns={"human\.id": "slug"}'):
        as_read(Sources(scores, human=file, scale="1-5"))
    reading = ReadOptions(columns={"human.id": "slug", "items.id": "slug"})
    scores, labels = as_read(Sources(scores, human=file, items=file, scale="1-5", reading=reading))
    assert sorted(labels.ratings.where("id", {"s-legs"}).value) == [4, 5]
    assert scores.items["s-legs"].reference == "Eight"


def test_an_error_names_the_file_and_the_record():
    with pytest.raises(InputError, match=r'label-studio\.json, task 1 \("legs"\): score "5"'):
        as_read(Sources([{"id": "legs", "clarity": 3}], human=FILES / "label-studio.json", scale="1-3"))


@pytest.mark.parametrize("file", EXPORTS)
def test_any_export_by_any_name_gives_a_verdict_and_can_be_scored_again(cli, file):
    shutil.copy(FILES / file, "download")
    assert cli.json("audit", "download")["judges"][0]["verdict"] == "inconclusive"
    Path("r.yaml").write_text("name: r\ncriteria: [{name: good, question: Is it good, scale: {type: binary}}]")
    scored = cli.json("score", "download", "--rubric", "r.yaml", "--judge", "mock", "--run", "run.db")
    assert scored["scored"] == len(loaded(file)[0].items)


ODD = [None, "", "x", "\ud800", -1, 10**400, 0.5, math.nan, math.inf, True, [], [None], [[1]], {}, {"a": {}}, {"": 1}]


def slots(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ():
        if key not in ("events", "tokenUsage", "tokensUsed", "messages", "reductions"):
            yield node, key
            yield from slots(child)


def outcome(path):
    try:
        as_read(Sources(path, items=path))
    except InputError as error:
        assert path.name in str(error)
        return "refused"
    return "read"


@pytest.mark.parametrize("file", [name for name in EXPORTS if name.endswith(".json")])
def test_a_misshapen_export_is_read_or_refused(tmp_path, file):
    chance = random.Random(0)

    def mutate(document):
        for _ in range(chance.randint(1, 4)):
            node, key = chance.choice(list(slots(document)) or [({0: 0}, 0)])
            if chance.random() < 0.3:
                del node[key]
            else:
                node[key] = json.loads(json.dumps(chance.choice(ODD)))

    assert {outcome(edited(tmp_path, file, mutate)) for _ in range(120)} == {"read", "refused"}


def test_a_damaged_archive_is_read_or_refused(tmp_path):
    chance, path, seen = random.Random(0), tmp_path / "log.eval", set()
    for _ in range(200):
        content = bytearray((FILES / "inspect.eval").read_bytes())
        content[-chance.randint(1, chance.choice([700, len(content)]))] = chance.randrange(256)
        path.write_bytes(content if chance.random() < 0.9 else content[: chance.randrange(len(content))])
        seen.add(outcome(path))
    assert seen == {"read", "refused"}
