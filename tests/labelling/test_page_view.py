"""What the rater sees of the page, and its keys."""

from pathlib import Path

import pytest

from judgeaudit.core.rubric import Criterion
from judgeaudit.labelling.page import scale_data
from tests.support.label_pages import FIRST_CHOICE, answers, labels_in, page_of, png_url
from tests.support.tables import FIVE, PAIRWISE, rubric
from tests.support.tabs import eventually
from tests.support.traces import image_part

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


OPEN_ANSWERS = Path(__file__).parents[2] / "rubrics" / "open-answers.yaml"
SMALL_PHONES = pytest.mark.parametrize("screen", [(360, 640), (390, 664), (844, 390)], ids=str)


def readable_levels(tab):
    """The places of the levels that are wholly on the screen, with their words inside their buttons."""
    places = range(1, len(tab.texts("#choices button")) + 1)
    buttons = {place: f"#choices button:nth-child({place})" for place in places}
    fits = "it.scrollHeight <= it.clientHeight + 1"
    return {place for place, each in buttons.items() if tab.in_view(each) and tab.of(each, fits)}


@SMALL_PHONES
def test_every_level_of_the_example_rubric_is_in_view_on_a_small_phone(tab, tmp_path, screen):
    scores = [{"id": "x", "factual_accuracy": 3, "completeness": 3, "unsupported_claims": "pass"}]
    tab.resize(*screen)
    tab.open(page_of(tmp_path, {"scores": scores, "items": [{"id": "x", "output": LONG}], "rubric": OPEN_ANSWERS}))
    for levels in (5, 5, 2):
        assert (len(readable_levels(tab)), tab.text("#more-levels")) == (levels, "")
        assert tab.in_view(".answer .step", whole=False) and tab.in_view("#next-answer")
        assert tab.run("return document.documentElement.scrollWidth") == screen[0]
        tab.tap(FIRST_CHOICE)


@SMALL_PHONES
def test_levels_that_cannot_all_fit_are_counted_and_a_tap_away(tab, tmp_path, screen):
    nine = rubric({"type": "ordinal", "min": 1, "max": 9}, levels=dict.fromkeys("123456789", LONG[:170]))
    tab.resize(*screen)
    tab.open(page_of(tmp_path, answers(2, 3, nine)))
    read = readable_levels(tab)
    assert tab.text("#more-levels") == f"↓ {9 - len(read)} more levels"
    while "more level" in tab.text("#more-levels"):
        tab.tap("#more-levels")
        read |= readable_levels(tab)
    assert (len(read), tab.text("#progress")) == (9, "0 of 2 labelled")


def page_with_an_image(tmp_path, width, height):
    return page_of(tmp_path, answers(2, input=[{"role": "user", "content": [image_part(png_url(width, height))]}]))


@SCREENS
@pytest.mark.parametrize("way", ["key", "tap"])
def test_a_long_screenshot_can_be_enlarged_and_takes_no_label_meanwhile(tab, tmp_path, screen, way):
    def width(selector):
        return tab.of(selector, "it.decode().then(() => it.width)")

    tab.resize(*screen)
    tab.open(page_with_an_image(tmp_path, 1280, 4200))
    assert width("#texts img") < 200
    tab.press("i") if way == "key" else tab.tap("#texts figure span")
    assert (fitted := width("#enlarged img")) > 0.85 * screen[0]
    tab.press("+", "p") if way == "key" else tab.tap("#zoom-in")
    assert width("#enlarged img") == pytest.approx(1.5 * fitted, rel=0.05)
    tab.press("ArrowDown")
    eventually(lambda: tab.of("#enlarged", "it.scrollTop"))
    tab.press("Escape") if way == "key" else tab.tap("#close-zoom")
    assert (tab.text("#zoom"), tab.text("#progress")) == ("", "0 of 2 labelled")
    tab.press("p")
    assert tab.text("#progress") == "1 of 2 labelled"


def test_a_transparent_image_has_the_same_grey_behind_it_in_dark_mode(chromium_tab, tmp_path):
    tab = chromium_tab.open(page_with_an_image(tmp_path, 40, 40))
    tab.page.emulate_media(color_scheme="dark")
    tab.press("i")
    behind = tab.page.locator("img").evaluate_all("all => all.map((it) => getComputedStyle(it).backgroundImage)")
    assert len(behind) == 2 and all("rgb(170, 170, 170)" in each for each in behind)


def test_print_has_the_whole_of_every_text_and_level(chromium_tab, tmp_path):
    tab = chromium_tab.open(page_of(tmp_path, answers(1, 3, DESCRIBED, input=LONG, reference=LONG, output=LONG)))
    cut = "all => all.filter((it) => getComputedStyle(it).overflowY !== 'visible' && overflows(it)).length"
    assert tab.page.locator("main *").evaluate_all(cut)
    tab.page.emulate_media(media="print")
    assert not tab.page.locator("main *").evaluate_all(cut)
