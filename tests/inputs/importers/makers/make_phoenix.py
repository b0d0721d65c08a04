"""Run with arize-phoenix-client and pandas installed. The rows are built from its types; no Phoenix server ran."""

import json
import os
from pathlib import Path

from documented import export_as_documented
from phoenix.client import Client
from phoenix.client.__generated__ import v1
from questions import QUESTIONS
from stand_in import SCORED, SESSIONS, STARTS, serve


def span(key, name, kind, attributes, parent=None):
    time = STARTS[key].isoformat()
    context = v1.SpanContext(trace_id=f"trace-{key}", span_id=name if parent else key)
    times = {"start_time": time, "end_time": time}
    return v1.Span(
        name=name, context=context, span_kind=kind, parent_id=parent, status_code="OK", attributes=attributes, **times
    )


def annotation(key, kind, **result):
    by_judge, time = kind == "LLM", SCORED[key].isoformat()
    return v1.SpanAnnotation(
        id=f"{key}-{kind}",
        span_id=key,
        name="correct",
        annotator_kind=kind,
        result=v1.AnnotationResult(**result),
        identifier="" if by_judge else "rater-1",
        metadata={"model": "stand-in"} if by_judge else {},
        source="API" if by_judge else "APP",
        user_id=None,
        created_at=time,
        updated_at=time,
    )


spans = [
    span(key, "answer", "CHAIN", {"input.value": question, "output.value": answer, "session.id": SESSIONS.get(key)})
    for key, question, _, answer in QUESTIONS
]
spans.append(span("legs", "look_up", "TOOL", {"input.value": '{"animal": "spider"}', "output.value": "8 legs"}, "legs"))
annotations = [
    annotation("legs", "LLM", label="correct", score=1, explanation="It is right."),
    annotation("legs", "HUMAN", label="correct"),
    annotation("boil", "LLM", label="correct", score=1),
    annotation("boil", "HUMAN", label="incorrect", score=0),
    annotation("kettle", "LLM", label="correct", score=1),
    annotation("moon", "LLM", explanation="The call timed out."),
]


def reply(path, _):
    if path.endswith("span_annotations"):
        return v1.SpanAnnotationsResponseBody(data=annotations, next_cursor=None)
    if path.endswith(("_annotations", "annotation_configs")):
        return {"data": [], "next_cursor": None}
    return v1.SpansResponseBody(data=spans, next_cursor=None)


os.environ |= {"PHOENIX_COLLECTOR_ENDPOINT": serve(reply), "PHOENIX_TELEMETRY_ENABLED": "false"}
export_as_documented("Phoenix")
frame = Client().spans.get_span_annotations_dataframe(spans=spans, project_identifier="support")
frame.to_csv("phoenix-annotations.csv")

runs = [
    {
        "example_id": key,
        "repetition_number": 1,
        "input": {"question": question},
        "reference_output": {"answer": right},
        "output": answer,
        "error": None,
        "start_time": STARTS[key].isoformat(),
        "annotations": [
            {"name": "correct", "annotator_kind": each["annotator_kind"], "metadata": each["metadata"]}
            | {"label": None, "score": None, "explanation": None, "error": "Timeout" if key == "moon" else None}
            | each["result"]
            for each in annotations
            if each["span_id"] == key
        ],
    }
    for key, question, right, answer in QUESTIONS
]
Path("phoenix-experiment.json").write_text(json.dumps(runs, indent=1) + "\n")
