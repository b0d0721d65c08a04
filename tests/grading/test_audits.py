"""An audit lets only the very judge that it trusts be loaded."""

import json
from pathlib import Path

import pytest

from judgeaudit import (
    InputError,
    ReadOptions,
    RunStopped,
    audit_judge,
    export_scores,
    load_judge,
    probe_judge,
    score_items,
)
from tests.support.scoring import FIVE, rubric
from tests.support.server import Response, chat, scored, serving

pytestmark = pytest.mark.slow

ITEMS = [{"id": n, "input": f"Q{n}", "output": f"Level {n % 5 + 1} {n:03}", "topic": "ab"[n % 2]} for n in range(160)]
ASKED = rubric(pass_at=3)
TWO = {"name": "r", "criteria": [{"name": each, "question": f"{each}?", "scale": FIVE} for each in ("good", "clear")]}
LABELS = [{"id": n, "good": n % 5 + 1} for n in range(160)]
BOTH = [row | {"clear": row["good"]} for row in LABELS]
LONG = {"input": "Why?", "output": "Level 3" + " and so on" * 600}


def rightly(request):
    return scored(int(request.prompt.split("Level ")[1][0]))


def right(item, criterion):
    return int(item.output[6])


def saved(*arguments, **options):
    Path("audit.json").write_text(audit_judge(*arguments, **options).model_dump_json())
    return "audit.json"


def refused(words, *arguments, **options):
    with pytest.raises(InputError, match=words):
        load_judge(*arguments, **options)
    return True


def test_any_change_to_the_judge_is_named(server):
    server.respond, same = rightly, {"base_url": server.url, "temperature": 0}
    score_items(ITEMS, ASKED, "openai:m", "run.db", **same)
    same["audit"] = saved("run.db", LABELS)
    changes = {
        "`temperature` was 0.0, and is now not given": {"temperature": None},
        "`max_tokens` was not given, and is now 9": {"max_tokens": 9},
        "`params` was not given": {"params": {"top_p": 0.5}},
        "probabilities=False": {"probabilities": True},
        "together=False": {"together": True},
        "another server": {"base_url": f"{server.root}/other"},
    }
    assert all(refused(words, ASKED, "openai:m", **same | change) for words, change in changes.items())
    assert refused("was openai:m, and is now openai:n", ASKED, "openai:n", **same)
    assert refused("is now mock", ASKED, "mock", audit="audit.json")
    edits = [
        ("wording", rubric(pass_at=3, guidance="Be kind.")),
        ("wording", rubric(pass_at=3, examples=[{"output": "No.", "score": 1}])),
        ("wording", rubric(FIVE | {"max": 7}, pass_at=3)),
        ("wording", rubric(pass_at=3, higher_is_better=False)),
        ("wording", ASKED | {"instructions": "Think."}),
        ("wording", TWO),
        ("pass_at was 3.0, and is now 4.0", rubric(pass_at=4)),
        ("pass_at was 3.0, and is now not given", rubric()),
        ("tnr gate was 0.7, and is now 0.99", rubric(pass_at=3, gates={"tnr": 0.99})),
        ('no verdict on "total"', ASKED | {"total": True}),
        ("tune half", ASKED | {"split": "id"}),
    ]
    assert all(refused(words, edited, "openai:m", **same) for words, edited in edits)

    harmless = {"name": "mine", "concurrency": 2, "repeats": 3, "timeout": 9, "headers": {"x-team": "search"}}
    looser = rubric(pass_at=3, gates={"kappa": 0.5}) | {"name": "renamed"}
    export_scores("run.db", "scores.csv")
    for audit in ("audit.json", audit_judge("run.db", LABELS), audit_judge("scores.csv", LABELS)):
        with load_judge(looser, "openai:m", **same | harmless | {"audit": audit}) as judge:
            assert judge.grade(ITEMS[3]).scores == {"good": 4}


def test_only_trust_on_all_answers_and_every_criterion_will_do():
    score_items(ITEMS, TWO, right, "run.db")
    wrong = [row | {"clear": 6 - row["good"]} for row in LABELS]
    for words, labels, options in [
        ('"clear" its verdict is "do not trust"', wrong, {}),
        ('"clear" its verdict is "not enough evidence"', LABELS, {}),
        ("not enough evidence", BOTH[:8], {}),
        ("only answers whose topic is a", BOTH, {"where": "topic=a"}),
        ("only the tune half", BOTH, {"split": "tune"}),
        ("only 80% sure", BOTH, {"level": 0.8}),
    ]:
        assert refused(words, TWO, right, audit=saved("run.db", labels, **options))
    for options in ({}, {"split": "test"}, {"level": 0.99}):
        assert load_judge(TWO, right, audit=saved("run.db", BOTH, **options))
    edited = json.loads(Path("audit.json").read_text())
    edited["judges"][0]["criteria"].pop()
    Path("audit.json").write_text(json.dumps(edited))
    assert refused('no verdict on "clear"', TWO, right, audit="audit.json")


def test_another_judges_trust_does_not_count():
    def wrong(item, criterion):
        return 6 - right(item, criterion)

    for judge in (right, wrong, "mock"):
        score_items(ITEMS, ASKED, judge, "run.db")
    assert load_judge(ASKED, right, audit=saved("run.db", LABELS))
    assert refused("do not trust", ASKED, wrong, audit="audit.json", name=f"python:{right.__module__}:right")
    assert refused("not an audit of this judge", ASKED, wrong, audit=saved("run.db", LABELS, judge=right))


def test_an_edited_function_is_another_judge():
    def shifted(by):
        return lambda item, criterion: right(item, criterion) + by

    score_items(ITEMS, ASKED, shifted(0), "run.db")
    assert load_judge(ASKED, shifted(0), audit=saved("run.db", LABELS))
    assert refused("function has changed", ASKED, shifted(1), audit="audit.json")


def test_a_table_with_no_provenance_vouches_for_nothing():
    scores = [{"id": row["id"], "criterion": "good", "score": row["good"], "judge": "mock"} for row in LABELS]
    audit = audit_judge(scores, LABELS, rubric=ASKED)
    assert audit.verdict == "trust" and refused("do not record which model", ASKED, "mock", audit=audit)
    Path("other.json").write_text("[]")
    assert refused("not a saved audit", ASKED, "mock", audit="other.json")


def test_a_consensus_needs_as_many_repeats():
    score_items(ITEMS, ASKED, right, "run.db", repeats=3)
    assert refused("consensus of 3 .* `repeats=3`", ASKED, right, audit=saved("run.db", LABELS, judgments="consensus"))
    assert load_judge(ASKED, right, audit="audit.json", repeats=3)
    assert load_judge(ASKED, right, audit=saved("run.db", LABELS))


def test_the_total_must_be_the_audited_one():
    asked = TWO | {"total": {"weights": {"good": 2, "clear": 1}}}
    score_items(ITEMS, asked, right, "run.db")
    assert load_judge(asked, right, audit=saved("run.db", BOTH)).grade(ITEMS[4]).total == 1
    assert refused("other weights", TWO | {"total": True}, right, audit="audit.json")
    assert refused("pass_at", TWO | {"total": asked["total"] | {"pass_at": 0.5}}, right, audit="audit.json")


def test_an_exemption_that_is_withdrawn_needs_a_new_audit():
    def swayed(item, criterion):
        return 5 if len(item.output) > 20 else right(item, criterion)

    exempt = rubric(pass_at=3, exempt_from=["padding"])
    score_items(ITEMS, exempt, swayed, "run.db")
    probe_judge(ITEMS, exempt, swayed, "run.db", probe="padding")
    assert load_judge(exempt, swayed, audit=saved("run.db", LABELS))
    assert refused("exempt from the padding probe", ASKED, swayed, audit="audit.json")


@pytest.mark.parametrize("item_first", [False, True])
def test_the_layout_is_the_audited_one(server, item_first):
    server.respond, options = rightly, {"base_url": server.url}
    long_and_short = [[LONG | {"id": "long"}], []]
    score_items([*ITEMS, *long_and_short[not item_first]], TWO, "openai:m", "run.db", **options)
    score_items([*ITEMS[:1], *long_and_short[item_first]], TWO, "openai:m", "other.db", **options)
    options["audit"] = saved("run.db", BOTH)
    server.requests.clear()
    for run in (None, "new.db"):
        with load_judge(TWO, "openai:m", run=run, **options) as judge:
            judge.grade(ITEMS[0]), judge.grade(LONG)
    layouts = ["follows its last" in each.body["messages"][0]["content"] for each in server.requests]
    assert layouts == [False, False, item_first, item_first] * 2
    assert refused("another order", TWO, "openai:m", run="other.db", **options)


@pytest.mark.parametrize("run", [None, "live.db"])
def test_a_reply_from_another_model_behind_the_same_name_is_no_score(run):
    with serving(rightly) as server:
        score_items(ITEMS, ASKED, "openai:m", "run.db", base_url=server.url)
        with load_judge(ASKED, "openai:m", audit=saved("run.db", LABELS), run=run, base_url=server.url) as judge:
            assert judge.grade(ITEMS[0]).scores == {"good": 1}
            server.respond = lambda request: Response(rightly(request).body | {"model": "served-2"})
            for _ in range(2):
                with pytest.raises(RunStopped, match="served-2, and the audit is of served-1") as stopped:
                    judge.grade(ITEMS[1])
                assert stopped.value.grades[0].scores == {"good": None}


def test_a_question_that_would_be_left_out_is_refused(server):
    server.respond = rightly
    score_items(ITEMS, ASKED, "openai:m", "run.db", base_url=server.url)
    options = {"base_url": server.url, "audit": saved("run.db", LABELS)}
    with load_judge(ASKED, "openai:m", **options) as judge:
        for name in ("question", "prompt"):
            with pytest.raises(InputError, match=f'not shown "{name}"'):
                judge.grade({name: "Why?", "output": "Level 4"})
        assert judge.grade({"prompt": "v2", "input": "Why?", "output": "Level 4"}).passed
    with load_judge(ASKED, "openai:m", reading=ReadOptions(columns={"items.input": "question"}), **options) as judge:
        assert judge.grade({"question": "How?", "output": "Level 4"}).passed and "How?" in server.requests[-1].prompt


def test_criteria_that_are_asked_apart_may_change_their_order():
    def all_right(item, criteria):
        return {each.key: right(item, each) for each in criteria}

    turned = TWO | {"criteria": TWO["criteria"][::-1]}
    score_items(ITEMS, TWO, right, "run.db")
    assert load_judge(turned, right, audit=saved("run.db", BOTH))
    assert refused("wording", turned | {"instructions": "Think."}, right, audit="audit.json")
    score_items(ITEMS, TWO, all_right, "joint.db", together=True)
    assert load_judge(TWO, all_right, audit=saved("joint.db", BOTH), together=True)
    assert refused("wording", turned, all_right, audit="audit.json", together=True)


def test_trust_in_a_consensus_gives_no_score_from_a_minority_of_repeats(server):
    server.respond, options = rightly, {"base_url": server.url, "repeats": 3}
    asked = ASKED | {"total": True}
    score_items(ITEMS, asked, "openai:m", "run.db", **options)
    for judgments, failures, passed in [("consensus", 2, None), ("consensus", 1, True), ("each", 2, True)]:
        last = len(server.requests) + failures
        server.respond = lambda request, last=last: chat("Hm.") if request.number <= last else rightly(request)
        with load_judge(asked, "openai:m", audit=saved("run.db", LABELS, judgments=judgments), **options) as judge:
            grade = judge.grade(ITEMS[4])
        assert (grade.passed, grade.total) == (passed, 1 if passed else None)
        assert f"leaves out {failures} of 3" in grade.notes[0] if passed else grade.statuses == {"good": "unparsed"}
