"""What labels from a tracing platform can earn. The judge here is right on 97% of the answers."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.platforms import VOUCHED, decision
from tests.support.tables import write

SIZE = 200
TRUTH = [number % 2 == 0 for number in range(SIZE)]
JUDGED = [truth != (number % 33 == 32) for number, truth in enumerate(TRUTH)]
ONE_RATER = ("--label", "rater:blind-1=blind", "--label-design", "random")


def feedback(kind, name, value, **more):
    source = {"source_type": kind, "source_id": name}
    return {"assessment_name": "correct", "source": source, "feedback": {"value": value}, **more}


def trace(number, corrector=None, rater="blind-1", judged=JUDGED):
    """A corrector overrides the judge where it is wrong, and then the rater gives no label."""
    is_corrected = corrector and judged[number] != TRUTH[number]
    score = feedback("LLM_JUDGE", "model", judged[number], assessment_id=f"a{number}", valid=not is_corrected)
    override = feedback("HUMAN", corrector, TRUTH[number], overrides=f"a{number}")
    return {
        "trace_id": f"t{number}",
        "assessments": [score, override if is_corrected else feedback("HUMAN", rater, TRUTH[number])],
    }


@pytest.fixture
def audit(cli):
    def audit(rows, *flags):
        write("export.jsonl", rows)
        return decision(cli, "export.jsonl", *flags)

    return audit


def test_each_next_step_leads_on_until_blind_random_labels_earn_trust(audit):
    traces = list(map(trace, range(SIZE)))
    verdict, codes, step = audit(traces)
    assert (verdict, step.split(" add ")[-1]) == ("inconclusive", " ".join(VOUCHED))
    assert {"labels_not_blind", "labels_handpicked"} <= codes
    assert audit(traces, *VOUCHED[2:])[0] == "inconclusive"
    verdict, _, step = audit(traces, *VOUCHED[:2])
    assert (verdict, step.split(" add ")[-1]) == ("inconclusive", "--label draw=random")
    assert audit(traces, *VOUCHED)[0] == "trust"
    assert audit(traces, *VOUCHED[:2], "--label-design", "random")[0] == "trust"
    assert audit(traces, *VOUCHED, "--label-design", "handpicked")[0] == "inconclusive"


def test_labels_that_are_vouched_for_convict_a_bad_judge(audit):
    judged = [number % 4 < 2 for number in range(SIZE)]
    assert audit([trace(number, judged=judged) for number in range(SIZE)], *VOUCHED)[0] == "distrust"


@pytest.mark.parametrize("flags", [(), VOUCHED, ONE_RATER, (*VOUCHED, "--label", "source:HUMAN:corrector=skip")])
@pytest.mark.parametrize("corrector", ["blind-1", "corrector"])
@pytest.mark.parametrize("kept", [slice(0, 2), slice(0, 1), slice(1, 2)], ids=["both", "score", "override"])
def test_a_review_by_correcting_earns_no_trust_however_the_corrections_are_dropped(audit, flags, corrector, kept):
    traces = [trace(number, corrector) for number in range(SIZE)]
    for each in traces:
        if not each["assessments"][0]["valid"]:
            each["assessments"] = each["assessments"][kept]
    verdict, codes, _ = audit(traces, *flags)
    assert verdict == "inconclusive"
    assert "labels_handpicked" in codes


@pytest.mark.parametrize("flags", [VOUCHED, ONE_RATER])
@pytest.mark.parametrize(("first_labels", "verdict"), [(JUDGED, "inconclusive"), (TRUTH, "trust")])
def test_a_blind_label_outweighs_a_correction_unless_its_rater_only_confirms(audit, flags, first_labels, verdict):
    traces = [trace(number, "corrector") for number in range(SIZE)]
    for each, label in zip(traces, first_labels, strict=True):
        if not each["assessments"][0]["valid"]:
            each["assessments"].append(feedback("HUMAN", "blind-1", label))
    assert audit(traces, *flags)[0] == verdict


def test_a_blind_rater_can_be_told_from_others_who_correct(audit, cli):
    traces = [trace(number) if number < 150 else trace(number, "corrector", "corrector") for number in range(SIZE)]
    verdict, _, step = audit(traces, *VOUCHED)
    assert verdict == "inconclusive"
    assert '("blind-1")' in step
    assert audit(traces, *ONE_RATER)[0] == "trust"
    assert 'its raters are "blind-1", "corrector"' in cli("audit", "export.jsonl", "--label", "rater:x=blind").stderr


@pytest.mark.parametrize("erases", [True, False])
def test_labels_that_erased_the_judges_scores_in_phoenix_hold_trust_back(audit, erases):
    def annotation(number, kind, value, identifier):
        known = {"span_id": f"s{number}", "name": "correct", "annotator_kind": kind, "identifier": identifier}
        return known | {"result": {"score": int(value)}}

    rows = []
    for number, (truth, judged) in enumerate(zip(TRUTH, JUDGED, strict=True)):
        if erases and truth != judged:
            rows.append(annotation(number, "HUMAN", truth, ""))
        else:
            rows += [annotation(number, "LLM", judged, ""), annotation(number, "HUMAN", truth, "rater-1")]
    assert audit(rows, *VOUCHED)[0] == ("inconclusive" if erases else "trust")


def test_corrections_keep_their_history_as_labels_for_another_judge(cli):
    write("export.jsonl", [trace(number, "corrector") for number in range(SIZE)])
    write("scores.csv", [{"id": f"t{number}", "correct": judged} for number, judged in enumerate(JUDGED)])
    flags = ("scores.csv", "--human", "export.jsonl", *VOUCHED)
    assert {"labels_not_blind", "labels_handpicked"} <= decision(cli, *flags)[1]
    assert any("6 corrections" in note for note in cli.json("audit", *flags)["notes"])


def test_an_export_alone_is_monitored_and_its_labels_count_once_vouched_for(cli):
    """A trace an hour for four weeks. In the last two, another model gives the wrong score to half of them."""

    def logged(hour):
        late, truth = hour >= 2 * 168, hour % 2 == 0
        score = feedback("LLM_JUDGE", "new" if late else "old", truth != (late and hour % 4 < 2))
        time = datetime(2026, 1, 5, tzinfo=UTC) + timedelta(hours=hour)
        assessments = [score, feedback("HUMAN", "blind-1", truth)]
        return {"trace_id": f"t{hour}", "request_time": time.isoformat(), "assessments": assessments}

    write("export.jsonl", list(map(logged, range(4 * 168))))
    unvouched = cli.json("monitor", "export.jsonl")
    assert (len(unvouched["periods"]), unvouched["alarms"]) == (4, [])
    assert (unvouched["status"], [each["code"] for each in unvouched["lapses"]]) == (
        "inconclusive",
        ["labels_unusable"],
    )
    assert "--label raters=blind" in " ".join(unvouched["notes"])
    assert "--label draw=random" in " ".join(cli.json("monitor", "export.jsonl", *VOUCHED[:2])["notes"])
    (alarm,) = cli.json("monitor", "export.jsonl", *VOUCHED)["alarms"]
    assert (alarm["period"], alarm["kind"], "from old to new" in alarm["cause"]) == ("2026-01-19", "agreement", True)
