"""Run in an empty folder with inspect-ai installed. Both the answers and the grades come from its mock model.

inspect-epochs.eval then had its events and tracebacks, which name local folders, removed, and was saved again by
Inspect.
"""

import shutil
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.log import edit_score, read_eval_log, write_eval_log
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, ScoreEdit, mean, model_graded_qa, scorer
from inspect_ai.solver import generate
from questions import QUESTIONS


def mock(name, replies):
    def reply(messages, tools, tool_choice, config):
        text = next(text for key, text in replies.items() if key in messages[-1].text)
        if text is None:
            raise RuntimeError("the stand-in is down")
        output = ModelOutput.from_content(name, text)
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    return get_model(f"mockllm/{name}", custom_outputs=reply, memoize=False)


@scorer(metrics={"*": [mean()]})
def style():
    async def score(state, target):
        brief = float("nan") if state.sample_id == "moon" else len(state.output.completion) < 50
        return Score(value={"brief": brief, "clarity": 2 if state.sample_id == "kettle" else 5}, explanation="Counted.")

    return score


def asked(key, text):
    return [ChatMessageSystem(content="Be exact. " * 15), ChatMessageUser(content=text)] if key == "kettle" else text


def run(name, grades, scorers=(), partial=False, **settings):
    samples = [
        Sample(id=key, input=asked(key, text), target=right, metadata={"topic": key[0]})
        for key, text, right, _ in QUESTIONS
    ]
    graded = model_graded_qa(model=mock("grader", grades), partial_credit=partial)
    task = Task(name="facts", dataset=samples, solver=generate(), scorer=[graded, *scorers])
    writer = mock("writer", {text: answer for _, text, _, answer in QUESTIONS})
    (log,) = eval(task, writer, log_dir="logs", log_format=name.split(".")[1], display="none", **settings)
    shutil.copy(log.location, name)


grades = {"spider": "Right. GRADE: C", "boil": "Too low. GRADE: I", "kettle": "Fine. GRADE: C", "tides": "No idea."}
run("inspect.eval", grades, [style()])
run("inspect.json", grades, [style()])
run(
    "inspect-epochs.eval", grades | {"kettle": "Half. GRADE: P", "tides": None}, (), True, epochs=2, fail_on_error=False
)

# Tracebacks name the folders of the machine, so they are blanked; Inspect's own writer saves the log again.
log = read_eval_log("inspect-epochs.eval")
for sample in log.samples:
    sample.events = []
    if sample.error:
        sample.error.traceback = sample.error.traceback_ansi = ""
edit_score(log, "boil", "model_graded_qa", ScoreEdit(value="C"), recompute_metrics=False, epoch=2)
Path("inspect-epochs.eval").unlink()
write_eval_log(log, "inspect-epochs.eval")
