"""Run with langfuse 5 installed. The rows are built from its types; no Langfuse server ran."""

import json
import os

from documented import export_as_documented
from langfuse import api
from questions import QUESTIONS
from stand_in import SCORED, SESSIONS, STARTS, serve


def observation(key, name, kind, given, output, parent=None):
    return api.ObservationV2(
        id=f"{key}-{name}",
        trace_id=key,
        project_id="support",
        parent_observation_id=parent,
        type=kind,
        name=name,
        start_time=STARTS[key],
        session_id=SESSIONS.get(key),
        input=json.dumps(given),
        output=output,
    )


def score(key, source, value, kind=api.ScoreV3_Boolean, name="correct", **more):
    times = dict.fromkeys(("timestamp", "created_at", "updated_at"), SCORED[key])
    who = {"subject": api.ScoreSubjectV3_Trace(id=key), "author_user_id": "rater-1"}
    if source == "EVAL":
        subject = api.ScoreSubjectV3_Observation(id=f"{key}-answer", trace_id=key)
        who = {"subject": subject, "metadata": {"model": "stand-in"}}
    known = {"id": f"{key}-{source}-{name}", "project_id": "support", "environment": "default"}
    return kind(name=name, source=source, value=value, **known, **times, **who, **more)


observations = [
    *(observation(key, "answer", "SPAN", {"question": question}, answer) for key, question, _, answer in QUESTIONS),
    observation("legs", "look_up", "TOOL", {"animal": "spider"}, "8 legs", parent="legs-answer"),
]
scores = [
    score("legs", "EVAL", True, comment="It is right."),
    score("legs", "ANNOTATION", True),
    score("boil", "EVAL", True),
    score("boil", "ANNOTATION", False),
    score("boil", "ANNOTATION", "It boils at 100 C.", api.ScoreV3_Correction, "output"),
    score("boil", "ANNOTATION", "Too low.", api.ScoreV3_Text, "remark"),
    score("kettle", "EVAL", True),
    score("moon", "API", 0, api.ScoreV3_Numeric, "thumb"),
]


def reply(path, query):
    if path.endswith("observations"):
        return api.ObservationsV2Response(data=observations, meta=api.ObservationsV2Meta()).model_dump(
            mode="json", by_alias=True
        )
    rows, cursor = (scores[4:], None) if "cursor" in query else (scores[:4], "next")
    page = api.GetScoresV3Response(data=rows, meta=api.GetScoresV3Meta(limit=100, cursor=cursor))
    return page.model_dump(mode="json", by_alias=True)


os.environ |= {"LANGFUSE_BASE_URL": serve(reply), "LANGFUSE_TRACING_ENABLED": "false"}
os.environ |= dict.fromkeys(("LANGFUSE_PUBLIC_KEY", "LANGFUSE_SECRET_KEY"), "stand-in")
export_as_documented("Langfuse")
