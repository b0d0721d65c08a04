"""What the rater sees of the page, and its keys."""

import pytest

from judgeaudit.core.rubric import Criterion
from judgeaudit.labelling.page import scale_data
from tests.support.label_pages import FIRST_CHOICE, answers, labels_in, page_of
from tests.support.tables import FIVE, PAIRWISE, rubric

LONG = ("The quick brown fox jumps over the lazy dog. " * 12 + "\n\n") * 8
ARABIC = "مرحبا بالعالم، هذه إجابة باللغة العربية. "
DESCRIBED = rubric(
    FIVE,
    question="How completely and correctly does the answer deal with what the user asked for?",
    levels=dict.fromkeys("12345", "Partly right, but it leaves out something that the reader needs."),
) | {"instructions": LONG}
SCREENS = pytest.mark.parametrize("screen", [(390, 720), (1366, 650)], ids=["phone", "laptop"])


@SCREENS
def test_the_question_the_levels_and_the_answer_stay_in_view(tab, tmp_path, screen):
    tab.resize(*screen)
    tab.open(page_of(tmp_path, answers(2, 3, DESCRIBED, input=LONG, context=LONG, reference=LONG, output=LONG)))
    assert tab.run("return [innerWidth, innerHeight, document.documentElement.scrollWidth]") == [*screen, screen[0]]
    for _ in range(2):
        assert tab.in_view(".answer .step", whole=False)
        assert tab.in_view(".input .step", whole=False)
        assert tab.text("#more")
        assert "Show all" in tab.text(".input h3 button")
        tab.of("#reading", "it.scrollTo(0, 1e6)")
        always = ["#question", *(f"#choices button:nth-child({n})" for n in range(1, 6)), "#skip", "#download"]
        assert [each for each in always if not tab.in_view(each)] == []
        tab.tap(FIRST_CHOICE)
    assert (tab.in_view("#notice"), tab.in_view("#download-all")) == (True, True)
    assert len(labels_in(tab.download(lambda: tab.tap("#download-all")))) == 2


@SCREENS
def test_both_answers_of_a_pair_start_in_view_each_in_its_own_direction(tab, tmp_path, screen):
    tab.resize(*screen)
    tab.open(page_of(tmp_path, answers(1, "A", rubric(PAIRWISE), input=LONG, output_a=ARABIC * 90, output_b=LONG)))
    sides = [f".answer:nth-child({side}) .step" for side in (1, 2)]
    assert all(tab.in_view(side, whole=False) for side in sides)
    assert {tab.of(f"{side} .prose", "getComputedStyle(it).direction") for side in sides} == {"rtl", "ltr"}


def test_code_and_tables_are_monospace_and_no_character_is_lost(tab, tmp_path):
    fenced, table = "```py\nx = 1\n\ny = 2\n```\n", "| a | b |\n|---|---|\n| 1 | 2 |\n\n"
    bare = "def f(x):\n    return x\n\n"
    output = f"See:\n{fenced}And:\n\n{table}Or:\n\n{bare}A list:\n  - one\n  - two"
    tab.open(page_of(tmp_path, answers(1, input="User: Hello.\nAssistant: Yes?\nUser: Help.", output=output)))
    assert (tab.answer, tab.texts(".answer code")) == (output, [fenced, table, bare])
    assert "monospace" in tab.of(".answer code", "getComputedStyle(it).fontFamily")
    assert len(tab.texts(".input .turn")) == 3


@SCREENS
def test_a_long_conversation_shows_its_last_turn_and_the_rest_on_request(tab, tmp_path, screen):
    turns = [{"role": role, "content": text} for role, text in (("user", LONG), ("assistant", LONG), ("user", "So?"))]
    tab.resize(*screen)
    tab.open(page_of(tmp_path, answers(1, input=turns)))
    assert (tab.in_view(".input .step:last-child"), tab.in_view(".answer .step")) == (True, True)
    tab.press("w")
    assert (tab.in_view(".input .step", whole=False), tab.texts(".cut")) == (True, [])


def test_worked_examples_are_a_key_away(tab, tmp_path):
    example = {"input": "2 + 2?", "output": "Five.", "score": "yes", "explanation": "It made that up."}
    tab.open(page_of(tmp_path, answers(1, asked=rubric(higher_is_better=False, examples=[example]))))
    tab.press("e", "y")
    assert all(words in tab.text("#guide") for words in ("2 + 2?", "Five.", "label: yes", "It made that up."))
    tab.press("Escape")
    assert (tab.text("#guide"), tab.text("#progress")) == ("", "0 of 1 labelled")


def test_a_label_that_is_a_number_has_that_key_and_another_key_is_answered(tab, tmp_path):
    tab.open(page_of(tmp_path, answers(3, "1", rubric({"type": "nominal", "labels": [0, 1, 2, 3]}))))
    tab.type("104")
    assert tab.text("#status") == '"4" gives no label here. Press 0, 1, 2, 3.'
    assert list(labels_in(tab.download()).values()) == ["1", "0"]


@pytest.mark.parametrize(
    ("labels", "keys"),
    [
        (["other", "1", "0"], ["2", "1", "0"]),
        (["0 - none", "1 - mild"], ["0", "1"]),
        (["-1", "0", "0.5"], ["-1", "0", "0.5"]),
        (["1a", "1b", "2020 rules"], ["1", "2", "3"]),
    ],
)
def test_no_key_is_another_label_s_number(labels, keys):
    criterion = Criterion(name="kind", question="Which?", scale={"type": "nominal", "labels": labels})
    assert [choice["key"] for choice in scale_data(criterion)["choices"]] == keys


@pytest.mark.parametrize(
    ("asked", "key", "code", "label"),
    [
        (rubric(), "\N{CYRILLIC SMALL LETTER ZE}", "KeyP", "pass"),
        (rubric(allow_not_applicable=True), ".", "Slash", "not_applicable"),
        (rubric(FIVE), "&", "Digit1", "1"),
        (rubric(), "f", "KeyY", "fail"),
    ],
    ids=["russian", "russian-slash", "french", "dvorak"],
)
def test_keys_work_on_other_layouts(tab, tmp_path, asked, key, code, label):
    tab.open(page_of(tmp_path, answers(2, 1, asked)))
    # Neither driver can change the layout, so this is the event that it would send.
    event = {"key": key, "code": code, "bubbles": True}
    tab.run("document.activeElement.dispatchEvent(new KeyboardEvent('keydown', arguments[0]))", event)
    assert list(labels_in(tab.download()).values()) == [label]


def test_focus_stays_on_a_choice_after_tab_and_enter(tab, tmp_path):
    scores = [{"id": each, "right": "pass", "kind": "fail"} for each in "xy"]
    tab.open(page_of(tmp_path, {"scores": scores, "items": [{"id": each, "output": each} for each in "xy"]}))
    for _ in range(6):
        if not tab.of(FIRST_CHOICE, "it === document.activeElement"):
            tab.press("Tab")
    tab.press(*["Enter"] * 4)
    assert tab.text("#progress") == "2 of 2 labelled"
