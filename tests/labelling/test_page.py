import pytest

from judgeaudit import audit_judge
from judgeaudit.api.sample import sample_for_labelling
from tests.support.tables import BINARY, FIVE, PAIRWISE, rows, rubric

HOSTILE = "<script>alert(1)</script></script><!-- =1+1 [/bold] {{7*7}} | <img src=x onerror=alert(1)> \x1b[31m"


def open_page(page, folder, scores, name="label", **given):
    sample_for_labelling(scores, len(scores), folder / f"{name}.csv", page=folder / f"{name}.html", **given)
    page.goto((folder / f"{name}.html").as_uri())


def answer(page):
    return page.locator(".answer div").first.text_content()


def download(page, folder):
    with page.expect_download() as started:
        page.keyboard.press("d")
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def telling(scores):
    """Answers that say which label they should get."""
    return [{"id": row["id"], "output": str(row["score"])} for row in scores]


@pytest.mark.parametrize(
    ("scale", "keys"),
    [
        (BINARY, {"pass": "p", "fail": "f"}),
        (FIVE, {"1": "1", "3": "3", "5": "5"}),
        ({"type": "ordinal", "min": 1, "max": 10}, {"1": "1\n", "10": "10\n"}),
        ({"type": "continuous", "min": -1, "max": 1}, {"-0.5": "-.5\n", "0.25": "7\n0.25\n", "0": "0\n"}),
        ({"type": "nominal", "labels": ["=1+1", 'a,"b"', "dull"]}, {"=1+1": "1", 'a,"b"': "2", "dull": "3"}),
        ({"type": "nominal", "labels": list("abcdefghijkl")}, {"a": "1\n", "l": "12\n"}),
    ],
)
def test_ten_labels_by_keyboard_survive_a_reload_and_are_audited(page, tmp_path, scale, keys):
    scores = rows((list(keys) * 6)[:12])
    given = {"items": telling(scores), "rubric": rubric(scale)}
    open_page(page, tmp_path, scores, **given)
    for _ in range(10):
        page.keyboard.type(keys[answer(page)])
    page.reload()
    assert page.text_content("#progress") == "10 of 12 labelled"
    assert page.text_content("#place").startswith("Item 11 of 12")
    audit = audit_judge(scores, download(page, tmp_path), **given)
    (criterion,) = audit.judges[0].criteria
    assert (criterion.counts.labelled, audit.notes) == (10, [])
    exact = criterion.agreement.pearson if scale["type"] == "continuous" else criterion.agreement.accuracy
    assert exact.value == pytest.approx(1)


@pytest.mark.parametrize(
    ("scale", "keys", "told"),
    [
        (BINARY, {"yes": "y", "no": "n"}, '"yes" means that the answer has it'),
        (FIVE, {"1": "1", "5": "5"}, "1 is best"),
    ],
)
def test_a_fault_is_labelled_in_its_own_words_and_reads_back(page, tmp_path, scale, keys, told):
    scores = rows(list(keys) * 3)
    given = {"items": telling(scores), "rubric": rubric(scale, higher_is_better=False)}
    open_page(page, tmp_path, scores, **given)
    assert told in page.inner_text("#direction")
    for key in "pf":
        page.keyboard.press(key)
    assert page.text_content("#progress") == "0 of 6 labelled"
    for _ in scores:
        page.keyboard.press(keys[answer(page)])
    assert audit_judge(scores, download(page, tmp_path), **given).judges[0].criteria[0].agreement.accuracy.value == 1


@pytest.mark.parametrize(("scale", "score"), [(BINARY, "yes"), ({"type": "continuous", "min": 0, "max": 1}, 0.5)])
def test_not_applicable_takes_one_key_where_it_is_allowed(page, tmp_path, scale, score):
    scores = rows([score])
    open_page(page, tmp_path, scores, "plain", items=telling(scores), rubric=rubric(scale))
    page.keyboard.press("/")
    assert page.text_content("#progress") == "0 of 1 labelled"
    asked = rubric(scale, higher_is_better=False, allow_not_applicable=True)
    open_page(page, tmp_path, scores, items=telling(scores), rubric=asked)
    page.keyboard.press("/")
    assert ',"not_applicable",' in download(page, tmp_path).read_text()


def test_pairs_are_shown_in_either_order_and_mapped_back(page, tmp_path):
    scores = rows(["A"] * 10)
    pairs = [{"id": row["id"], "output_a": "good", "output_b": "bad"} for row in scores]
    open_page(page, tmp_path, scores, items=pairs, rubric=rubric(PAIRWISE))
    pressed = []
    for _ in range(10):
        pressed.append("a" if answer(page) == "good" else "b")
        page.keyboard.press(pressed[-1])
    assert pressed.count("a") == 5
    for key in reversed(pressed):
        page.keyboard.press("ArrowLeft")
        assert page.text_content("#choices [aria-pressed=true] kbd") == key.upper()
    assert audit_judge(scores, download(page, tmp_path), items=pairs).judges[0].criteria[0].score.human.value == 1


def test_back_skip_and_clear_across_two_criteria(page, tmp_path):
    scores = [{"id": each, "right": "pass", "kind": "fail"} for each in "xy"]
    open_page(page, tmp_path, scores, items=[{"id": each, "output": each} for each in "xy"])
    for key in ("ArrowRight", "p", "p", "ArrowLeft", "x", "f", "p"):
        page.keyboard.press(key)
    assert (page.text_content("#progress"), page.text_content("#place")[:6]) == ("1 of 2 labelled", "Item 1")
    page.keyboard.press("f")
    assert "All labelled" in page.inner_text("#notice")
    criteria = audit_judge(scores, download(page, tmp_path)).judges[0].criteria
    assert [(each.counts.labelled, each.agreement.accuracy.value) for each in criteria] == [(2, 1), (2, 1)]


def test_two_raters_pages_do_not_share_work(page, tmp_path):
    scores = rows(["pass"])
    open_page(page, tmp_path, scores, items=telling(scores), second_rater=1)
    page.keyboard.press("p")
    first = download(page, tmp_path)
    page.goto((tmp_path / "label-rater2.html").as_uri())
    assert page.text_content("#progress") == "0 of 1 labelled"
    page.keyboard.press("f")
    assert audit_judge(scores, [first, download(page, tmp_path)]).judges[0].criteria[0].score.human.value == 0.5


def test_hostile_text_stays_text_and_the_page_is_blind(page, tmp_path):
    scores = [{"id": f"=1+1{HOSTILE}", "score": "pass", "judge": "the-judge", "explanation": "the-reason"}]
    example = {"output": HOSTILE, "score": "pass", "explanation": HOSTILE}
    given = {
        "items": [{"id": scores[0]["id"], "input": HOSTILE, "output": HOSTILE, "system": "the-system"}],
        "rubric": rubric(question=HOSTILE, levels={"pass": HOSTILE}, examples=[example], guidance="the-guidance")
        | {"name": HOSTILE, "instructions": HOSTILE},
    }
    open_page(page, tmp_path, scores, stratify=True, **given)
    assert page.text_content("body > main").count(HOSTILE.replace("\x1b", "\\x1b")) == 6
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    page.keyboard.press("e")
    assert page.text_content("#guide").count(HOSTILE.replace("\x1b", "\\x1b")) == 3
    assert (page.locator("script").count(), page.locator("img").count()) == (2, 0)
    page.keyboard.press("Escape")
    assert not any(secret in page.content() for secret in ("the-judge", "the-reason", "the-system", "the-guidance"))
    page.keyboard.press("p")
    labels = download(page, tmp_path)
    assert labels.read_text().splitlines()[1].startswith('" =1+1')
    assert audit_judge(scores, labels, **given).judges[0].criteria[0].counts.labelled == 1
