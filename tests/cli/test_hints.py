"""A hint that can be pasted is right, or is not given. Each is tested by pasting it."""

import json
import re
import shlex
from pathlib import Path

import pytest

import judgeaudit
from judgeaudit import InputError, ReadOptions, audit_judge
from tests.support.tables import rows, write

GOOD = [n % 3 > 0 for n in range(60)]
WORDS = ["pass" if good else "fail" for good in GOOD]
NUMBERS = [1 + n % 5 for n in range(60)]
PASTEABLE = re.compile(
    r"--(?:label|column|missing|scale|encoding|lower-is-better|where)[ =](?!takes)(?:'[^']*'|[^\s,]+)"
)


def said(good, bad):
    return [good if each else bad for each in GOOD]


def renamed(table, **names):
    return [{names.get(key, key): cell for key, cell in row.items()} for row in table]


def audit(cli, scores, labels, *flags):
    return cli("audit", write("scores.csv", scores), "--human", write("labels.csv", labels), *flags, "--json")


def hint_in(result):
    """Its first line's, since a second line is another reading."""
    assert result.exit_code == 2
    return shlex.split(" ".join(PASTEABLE.findall(result.stderr.splitlines()[0])))


RIGHT_HINTS = {
    "a negated word": (rows(WORDS), rows(said("supported", "unsupported")), ["--label", "supported=pass"]),
    "not correct": (rows(WORDS), rows(said("pass", "not correct")), []),
    "both words": (rows(WORDS), rows(said("Good", "BAD")), []),
    "initials": (rows(WORDS), rows(said("Y", "n")), []),
    "thumbs": (rows(WORDS), rows(said("👍", "👎")), []),
    "the judge's words": (rows(said("correct", "incorrect")), rows(WORDS), []),
    "a marker": (rows(NUMBERS), rows([-1, *NUMBERS[1:]]), ["--scale", "1-5"]),
    "a dash": (rows(WORDS), rows(["-", *WORDS[1:]]), []),
    "not applicable": (rows(["N/A", *WORDS[1:]]), rows(["N/A", *WORDS[1:]]), []),
    "unsure": (rows(["unsure", *WORDS[1:]]), rows(WORDS), []),
    "a range": (rows(NUMBERS), rows(NUMBERS), []),
    "fractions": (rows([n / 8 for n in NUMBERS]), rows([n / 8 for n in NUMBERS]), []),
    "percentages": (rows([f"{n}0%" for n in NUMBERS]), rows([10 * n for n in NUMBERS]), []),
    "one mean": (rows(NUMBERS), rows([1.001, *NUMBERS[1:]]), ["--scale", "1-5"]),
    "the labels' column": (rows(WORDS), renamed(rows(WORDS, notes="", comment="Hm."), score="human_label"), []),
    "beside the judge's": (rows(WORDS), renamed(rows(WORDS, llm_label="pass"), score="gold_label"), []),
    "the id": (rows(WORDS), renamed(rows(WORDS, annotator_id="7"), id="item_id"), []),
    "a column a rater": (
        rows(WORDS),
        renamed(rows(WORDS, annotator_2=WORDS, annotator_3=WORDS, notes=""), score="annotator_1"),
        [],
    ),
}


@pytest.mark.parametrize(("scores", "labels", "flags"), RIGHT_HINTS.values(), ids=RIGHT_HINTS)
def test_a_pasted_hint_gives_the_right_audit(cli, scores, labels, flags):
    hint = hint_in(audit(cli, scores, labels, *flags))
    assert hint
    pasted = audit(cli, scores, labels, *flags, *hint)
    assert pasted.exit_code == 0, pasted.stderr
    found = json.loads(pasted.stdout)["judges"][0]["criteria"][0]
    assert found["gates"][0]["estimate"]["value"] == pytest.approx(1, abs=1e-4)
    assert found["labels"]["compared"] >= 59


def python_hint_in(refusal):
    """Return the arguments that pasting the first line's `ReadOptions(...)` or `scale=...` would add to a call."""
    line = str(refusal.value).splitlines()[0]
    assert "--" not in line
    (hint,) = re.findall(r"`((?:ReadOptions\(|scale=)[^`]*)`", line)
    return eval(f"dict({hint if hint.startswith('scale') else f'reading={hint}'})", {"ReadOptions": ReadOptions})


@pytest.mark.parametrize(("scores", "labels", "flags"), RIGHT_HINTS.values(), ids=RIGHT_HINTS)
def test_a_hint_pasted_into_python_gives_the_right_audit(scores, labels, flags):
    options = {"scale": flags[1]} if "--scale" in flags else {}
    with pytest.raises(InputError) as refusal:
        audit_judge(scores, labels, **options)
    found = audit_judge(scores, labels, **options | python_hint_in(refusal)).judges[0].criteria[0]
    assert found.gates[0].estimate.value == pytest.approx(1, abs=1e-4)
    assert found.labels.compared >= 59


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_an_encoding_pasted_into_python_reads_the_text(tmp_path, encoding):
    (path := tmp_path / "scores.csv").write_bytes("id,score,judge\na,pass,Jörg\n".encode(encoding))
    with pytest.raises(InputError) as refusal:
        audit_judge(path)
    assert audit_judge(path, **python_hint_in(refusal)).judges[0].judge == "Jörg"


def test_a_column_with_a_comma_in_its_name_is_not_taken_for_a_list_of_raters():
    labels = renamed(rows(WORDS, ann="fail", bob="fail"), score="ann,bob")
    audited = audit_judge(rows(WORDS), labels, reading=ReadOptions(columns={"human.score": "ann,bob"}))
    assert audited.judges[0].criteria[0].gates[0].estimate.value == pytest.approx(1)


NO_HINTS = {
    "an unknown word": (rows(WORDS), rows(said("pass", "meh")), []),
    "one of two unknown": (rows(WORDS), rows(said("good", "so-so")), []),
    "a word that only looks negated": (rows(WORDS), rows(said("informative", "fail")), []),
    "on a fault": (rows(WORDS), rows(said("incorrect", "correct")), ["--lower-is-better", "score"]),
    "a word among numbers": (rows(NUMBERS), rows(["good", *NUMBERS[1:]]), ["--scale", "1-5"]),
    "a number off the scale": (rows(NUMBERS), rows([6, *NUMBERS[1:]]), ["--scale", "1-5"]),
    "another scale's fraction": (rows(NUMBERS), rows(["1/10", *NUMBERS[1:]]), ["--scale", "1-5"]),
    "a range that may go further": (rows([3, 4] * 30), rows(NUMBERS), []),
    "the judge's unknown words": (rows(said("clean", "toxic")), rows(WORDS), []),
    "two likely columns": (rows(WORDS), renamed(rows(WORDS, old_label="pass"), score="new_label"), []),
    "raters by name": (rows(WORDS), renamed(rows(WORDS, bob=WORDS), score="ann"), []),
    "only an empty column": (rows(WORDS), renamed(rows([""] * 60), score="remarks"), []),
}


@pytest.mark.parametrize(("scores", "labels", "flags"), NO_HINTS.values(), ids=NO_HINTS)
def test_a_guess_is_not_offered(cli, scores, labels, flags):
    assert hint_in(audit(cli, scores, labels, *flags)) == []


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_pasted_encoding_reads_the_text(cli, encoding):
    Path("scores.csv").write_bytes("id,score,judge\na,pass,Jörg\n".encode(encoding))
    assert cli.json("audit", "scores.csv", *hint_in(cli("audit", "scores.csv")))["judges"][0]["judge"] == "Jörg"


def test_an_encoding_is_not_guessed(cli):
    Path("scores.csv").write_bytes("id,score\nщит,pass\n".encode("cp1251"))
    refused = cli("audit", "scores.csv")
    assert hint_in(refused) == []
    assert "--encoding takes scores" in refused.stderr


def test_the_answers_column_is_not_the_reference(cli):
    write("items.csv", [{"id": "a", "expected_answer": "Lima", "model_answer": "Cusco"}])
    command = "score", "items.csv", "--rubric", "short-answer", "--judge", "mock", "--run", "r.db", "--dry-run"
    flags = []
    for _ in range(2):
        flags += hint_in(cli(*command, *flags))
    assert sorted(flags[1::2]) == ["items.output=model_answer", "items.reference=expected_answer"]
    assert cli(*command, *flags).exit_code == 0


def test_a_key_of_an_export_is_offered_only_where_it_tells_the_tasks_apart(cli):
    def export(**data):
        result = [{"from_name": "score", "value": {"choices": ["pass"]}}]
        tasks = [
            {"data": {key: own[n] for key, own in data.items()}, "annotations": [{"result": result}]} for n in (0, 1)
        ]
        Path("tasks.json").write_text(json.dumps(tasks))
        return "audit", write("scores.csv", rows(WORDS[:2], id=["a", "b"])), "--human", "tasks.json"

    assert hint_in(cli(*export(video=["a", "b"], batch_id=["7", "7"]))) == []
    command = export(batch_id=["7", "7"], item_id=["a", "b"])
    assert cli(*command, *hint_in(cli(*command))).exit_code == 0


def test_no_message_holds_a_made_up_flag_value():
    """An example in a message is a guess, and will be pasted."""
    example = re.compile(r"(such as|as in|for example) --(label|column|missing|scale|encoding) \w")
    sources = list(Path(judgeaudit.__file__).parent.rglob("*.py"))
    assert len(sources) > 100
    assert [path.name for path in sources if example.search(path.read_text())] == []
