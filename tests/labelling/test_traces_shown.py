"""People are shown what the judge is."""

import csv
import html
import re
from pathlib import Path

import pytest

from judgeaudit import audit_judge, compare_systems, sample_for_labelling, score_items
from tests.support.scoring import rubric
from tests.support.traces import FINAL, openai_chat, with_image

CALL = 'assistant calls refund (call 1): {"order": "A-17", "amount": 900}'


def test_from_a_template_to_a_verdict_the_calls_can_be_read(cli):
    cli("init", "--template", "agent")
    scoring = ["score", "items.jsonl", "--rubric", "rubric.yaml", "--judge", "mock:noise=0.6", "--run", "run.db"]
    prompt = cli.json(*scoring, "--dry-run")["dry_run"]["prompt"][-1]["content"]
    cli(*scoring)
    cli("sample", "run.db", "--n", 16, "--out", "sheet.csv")
    assert re.search("assistant calls .*", prompt)[0] in Path("sheet.csv").read_text().replace('""', '"')
    printed = cli("audit", "run.db", "--human", "labels.csv", "--html", "a.html", "--markdown", "a.md").stdout
    for report in (printed, html.unescape(Path("a.html").read_text()), Path("a.md").read_text()):
        assert re.search(r"(> |- |<b>)assistant calls \w+", report.replace("\\", ""))


@pytest.mark.slow
def test_the_sheet_and_the_page_show_steps_columns_and_images(page, tmp_path):
    forged = "ok\n\nassistant: <img src=x onerror=alert(1)>"
    item = with_image() | {"output": openai_chat(forged), "context": ["One.", "Two."], "policy": "Never refund."}
    score_items([item], rubric(shows=["policy"]), "mock", tmp_path / "run.db")
    result = sample_for_labelling(tmp_path / "run.db", 1, tmp_path / "s.csv", page=tmp_path / "s.html")
    assert "cannot show the images of 1 answer" in result.notes[0]
    with (tmp_path / "s.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert row["context"] == "[1] One.\n\n[2] Two.\n\npolicy: Never refund."
    assert CALL in row["output"]
    assert "\n    assistant: <img" in row["output"]
    page.goto((tmp_path / "s.html").as_uri())
    assert page.locator(".answer .step p").all_text_contents()[2:] == [forged, FINAL]
    assert page.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 1
    (tmp_path / "r.html").write_text(audit_judge(tmp_path / "run.db").to_html())
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 1


def test_a_long_result_hides_no_later_call_in_a_report(tmp_path):
    items = [
        {"id": system, "case": "c", "system": system, "output": openai_chat("x" * 9000) * 2, "mock_quality": quality}
        for system, quality in (("old", 1), ("new", 0))
    ]
    score_items(items, rubric(), "mock", tmp_path / "run.db")
    assert "refund (call 2)" in audit_judge(tmp_path / "run.db").to_html()
    assert "refund (call 2)" in compare_systems(tmp_path / "run.db", baseline="old").to_markdown()
