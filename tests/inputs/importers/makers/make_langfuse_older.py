"""Run with langfuse 3 installed. Whole traces, with scores in the older shape, built from its types."""

from pathlib import Path

from langfuse import api
from questions import QUESTIONS
from stand_in import SCORED, SESSIONS, STARTS

VERDICTS = {"legs": {"EVAL": 1, "ANNOTATION": 1}, "boil": {"EVAL": 1, "ANNOTATION": 0}, "kettle": {"EVAL": 1}}


def score(key, source, value):
    times = dict.fromkeys(("timestamp", "created_at", "updated_at"), SCORED[key])
    who = {"metadata": {"model": "stand-in"}} if source == "EVAL" else {"author_user_id": "rater-1", "metadata": {}}
    known = {"id": f"{key}-{source}", "trace_id": key, "name": "correct", "environment": "default"}
    return api.ScoreV1_Categorical(
        source=source, data_type="CATEGORICAL", value=0, string_value="yes" if value else "no", **known, **times, **who
    )


traces = [
    api.TraceWithFullDetails(
        id=key,
        timestamp=STARTS[key],
        input={"question": question},
        output=answer,
        session_id=SESSIONS.get(key),
        html_path=f"/project/support/traces/{key}",
        tags=[],
        public=False,
        environment="default",
        latency=1,
        total_cost=0,
        observations=[],
        scores=[score(key, source, value) for source, value in VERDICTS.get(key, {}).items()],
    )
    for key, question, _, answer in QUESTIONS
]
Path("langfuse-older.jsonl").write_text("".join(f"{trace.json()}\n" for trace in traces))
