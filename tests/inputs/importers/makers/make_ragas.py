"""Run with ragas and langchain-community<0.4 installed. The scores are scripted; no model was asked."""

import json
import math
import os
from pathlib import Path

os.environ["RAGAS_DO_NOT_TRACK"] = "true"

from documented import export_as_documented
from questions import QUESTIONS
from ragas.callbacks import ChainRun
from ragas.dataset_schema import (
    EvaluationDataset,
    EvaluationResult,
    MultiTurnSample,
    SampleAnnotation,
    SingleTurnSample,
)
from ragas.messages import AIMessage, HumanMessage, ToolCall, ToolMessage


def result_of(samples, scores):
    root = ChainRun(run_id="root", parent_run_id=None, name="evaluation", inputs={}, metadata={})
    return EvaluationResult(scores, EvaluationDataset(samples), ragas_traces={"root": root})


samples = [
    SingleTurnSample(user_input=question, response=answer, reference=right, retrieved_contexts=[right, "It's so."])
    for _, question, right, answer in QUESTIONS
]
scores = [{"correct": 1, "faithfulness": share} for share in (1, 0.25, 0.5)]
result = result_of(samples, [*scores, {"correct": math.nan, "faithfulness": 0}])
export_as_documented("Ragas", result=result)
result.to_pandas().to_json("ragas.json", orient="records", indent=1)

annotated = [
    SampleAnnotation(metric_input=sample.to_dict(), metric_output=1, prompts={}, is_accepted=number != 1).model_dump()
    for number, sample in enumerate(samples[:3])
]
Path("ragas-annotations.json").write_text(json.dumps({"correct": annotated}, indent=1) + "\n")

_, question, _, answer = QUESTIONS[0]
call = AIMessage(content="", tool_calls=[ToolCall(name="look_up", args={"animal": "spider"})])
turns = [HumanMessage(content=question), call, ToolMessage(content="8 legs"), AIMessage(content=answer)]
result_of([MultiTurnSample(user_input=turns)], [{"correct": 1}]).to_pandas().to_csv("ragas-turns.csv", index=False)
