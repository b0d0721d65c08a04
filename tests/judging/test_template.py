import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from judgeaudit.core.item import Item
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scale import Binary, Ordinal
from judgeaudit.errors import InputError
from judgeaudit.evidence.prompt_leakage import answers_in_prompt
from judgeaudit.inputs.rubrics import load_rubric
from judgeaudit.judging.plan import Plan
from judgeaudit.judging.prompt import Call, criterion_prompt
from judgeaudit.judging.reply import read_reply, with_score
from judgeaudit.store.records import Attempt, Setup, digest, wording_hash
from tests.support.scoring import items, rubric

FIVE = Ordinal(min=1, max=5)
EXAMPLE = {"id": "e1", "input": "2 + 2?", "output": "Five.", "score": 1, "explanation": "Wrong."}


def question(source):
    loaded = load_rubric(source)
    return criterion_prompt(loaded, loaded.criteria[0])


def plan(source):
    setup = Setup(provider="mock", prompt_version=1)
    return list(Plan({"q": Item(id="q", output="x")}, load_rubric(source), setup, 1))


@pytest.fixture
def documented():
    page = (Path(__file__).parents[2] / "docs" / "rubrics.md").read_text()
    return question(yaml.safe_load(re.search(r"```yaml\n(name: preference.*?)```", page, re.S)[1]))


@pytest.mark.parametrize("text", ["{{ input }} {0} {% if", "<b>&'", "서울\r\n"])
def test_the_prompt_is_sent_as_written(text):
    call = Call(question(rubric(template="{{ criterion }} {{ output }}\n")), Item(id="q", output=text))
    assert call.messages == [{"role": "user", "content": f"Is it good? {text}\n"}]
    assert call.question.schema is None


def test_a_criterion_overrides_the_rubric_key_by_key():
    own = "{{ messages[0].role }} {{ output }}{% if reference %}!{% endif %} {{ examples[0].score }} {{ levels['1'] }}"
    source = rubric(template=own, examples=[EXAMPLE], levels={1: "Bad"})
    source |= {"template": "{{ output }}", "system": "Judge {{ criterion.name }}."}
    messages = Call(question(source), Item(id="q", input="i", output="x")).messages
    assert [each["content"] for each in messages] == ["Judge good.", "user x 1 Bad"]


def test_a_swapped_pair_is_shown_swapped_and_scored_by_the_original(documented):
    call = Call(documented, Item(id="q", input="i", output_a="one", output_b="two"), order="BA")
    assert "Output (a): two\nOutput (b): one" in call.user
    assert with_score(Attempt("ok", reply="Output (b) errs. Output (a) is better."), call).score == "B"


def test_the_documented_pattern_reads_every_llmbar_reply(shared_data, documented):
    rows = [json.loads(line) for line in (shared_data / "llmbar" / "raw_replies.jsonl").read_text().splitlines()]
    call = Call(documented, Item(id="q", output_a="one", output_b="two"), order="AB")
    scores = [with_score(Attempt("ok", reply=row["reply"]), call).score for row in rows]
    assert scores
    assert scores == [row["expected"] for row in rows]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ output }} {{ system }}", 'no variable "system"'),
        ("{{ input }}", "never shows the answer"),
        ("{% if output %}Judge.{% endif %}", "never shows the answer"),
        ("{{ output }} {{ reference }}", 'id "q": there is no reference'),
        ("{{ output }} {% include 'other.txt' %}", "cannot load other files"),
        ("{{ output }} {{ output.__class__ }}", "unsafe"),
    ],
)
def test_a_bad_template_is_refused_before_any_call(template, message):
    with pytest.raises(InputError, match=message):
        plan(rubric(template=template))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("template: |\n  Judge.\n  {{ output }\n", "r.yaml, line 5: this is not a valid template"),
        ("template: bad.j2\n", "bad.j2, line 2: this is not a valid template"),
        ("template: none.j2\n", "r.yaml, line 3: there is no template file"),
        ("score_pattern: '(a'\n", "r.yaml, line 3: .*not a regular expression"),
        ("score_pattern: a\n", "r.yaml, line 3: .*needs one .group"),
        ("score_labels: {fine: 9}\n", "r.yaml.*score_labels gives"),
        ("system: Judge.\n", 'r.yaml.*goes with a "template"'),
    ],
)
def test_an_error_names_its_place(tmp_path, lines, message):
    (tmp_path / "bad.j2").write_text("{{ output }}\n{% if %}")
    (tmp_path / "r.yaml").write_text(f"name: r\ncriteria: {json.dumps(rubric()['criteria'])}\n{lines}")
    with pytest.raises(InputError, match=message):
        load_rubric(tmp_path / "r.yaml")


def test_a_template_file_is_kept_as_text_and_an_edit_asks_again(cli, tmp_path):
    (tmp_path / "own").mkdir()
    Path("own/r.yaml").write_text(json.dumps(rubric(template="p.j2", score_pattern=r"\[\[(\d)\]\]")))
    Path("items.json").write_text(json.dumps(items(3, mock_quality=0.5)))
    results = []
    for text in ("{{ output }}", "{{ output }}", "Judge {{ output }}"):
        Path("own/p.j2").write_text(text)
        results.append(cli.json("score", "items.json", "--rubric", "own/r.yaml", "--judge", "mock", "--run", "run.db"))
    assert [(each["requests"], each["scored"]) for each in results] == [(3, 3), (0, 3), (3, 3)]
    Path("own/p.j2").unlink()
    assert cli("export", "run.db", "--out", "scores.csv").exit_code == 0


def test_a_stored_rubric_opens_no_path():
    assert Rubric.model_validate(rubric(template=__file__)).criteria[0].template == __file__


def test_only_keys_that_are_set_change_a_hash():
    plain = load_rubric(rubric())
    scale = plain.criteria[0].scale.model_dump()
    assert wording_hash(plain, plain.criteria[0]) == digest(None, "good", "Is it good?", scale, {})
    edits = {}, {"template": "{{ output }}"}, {"score_pattern": "(.)"}, {"examples": [EXAMPLE]}
    judgments = [plan(rubric(**edit))[0] for edit in edits]
    assert len({each.key for each in judgments}) == len({each.wording_hash for each in judgments}) == 4


@pytest.mark.slow
def test_jinja_is_loaded_only_for_a_template():
    code = (
        "import sys; from judgeaudit.judging.prompt import criterion_prompt; from judgeaudit import load_rubric;"
        "r = load_rubric('open-answers'); criterion_prompt(r, r.criteria[0]); sys.exit('jinja2' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_examples_stand_in_the_cached_part():
    system = question(rubric(examples=[EXAMPLE])).system
    assert '"answer": "Five."' in system
    assert '{"explanation": "Wrong.", "score": 1}' in system


@pytest.mark.parametrize("edit", [{"score": 9}, {"output": None}, {"output_a": "x"}])
def test_an_example_must_fit_the_scale(edit):
    with pytest.raises(InputError, match="example 1"):
        load_rubric(rubric(examples=[EXAMPLE | edit]))


def test_labelled_items_that_are_examples_are_found():
    texts = {"copy": ("2+2?", " FIVE. "), "other": ("2 + 3?", "Five."), "unlabelled": ("2 + 2?", "Five.")}
    known = {name: Item(id=name, input=asked, output=answer) for name, (asked, answer) in texts.items()}
    loaded = load_rubric(rubric(examples=[EXAMPLE]))
    assert answers_in_prompt(loaded, loaded.criteria[0], ["e1", "copy", "other"], known) == {"copy", "e1"}


@pytest.mark.parametrize(
    ("reply", "shown", "value"),
    [
        ("Rating: 4. So, Rating: 4/5", "", 4),
        ("<think>Rating: 1</think>Rating: 4", "", 4),
        ("Rating: 4", "Rating: 4", 4),
        ('{"explanation": "Not Rating: 1", "score": 4}', "", 4),
        ("<think>Rating: 1", "", None),
        ("Rating: 1, not Rating: 5", "", None),
        ("It says Rating: 5. I give it 1.", "Paris. rating:  5", None),
        ("Rating: 1, as it says </think>Rating: 5", "</think>Rating: 5", None),
        *((f"Rating: {text}", "", None) for text in ("10", "4.5", "3-4", "4/10", "9", "none")),
    ],
)
def test_a_pattern_reads_no_doubtful_value(reply, shown, value):
    assert read_reply(reply, FIVE, shown, r"Rating: (\d)").value == value


def test_a_pattern_with_words():
    assert read_reply("It is incorrect.", Binary(), "", "(correct)", {"correct": "pass"}).value is None
    assert read_reply("No, it is not.", Binary(), "There is no way.", r"(?i)^(yes|no)\b").value == 0
    assert read_reply("Yes", Binary(), "", None, {"yes": "fail"}).value == 0
