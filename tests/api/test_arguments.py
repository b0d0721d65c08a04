"""Every public function takes a natural value, or names the argument that it cannot take."""

import csv
import datetime
import gc
import inspect
import sys
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest

import judgeaudit
from judgeaudit import InputError, ReadOptions, audit_judge, calibrate_judge, load_recipe, rate_interval, score_items
from judgeaudit.judging.blocking import run_blocking
from judgeaudit.options.process_state import leaving_the_process_as_it_was
from tests.support.tables import write

FUNCTIONS = [each for name in judgeaudit.__all__ if inspect.isfunction(each := getattr(judgeaudit, name))]
SCORES = [{"id": n, "score": n % 4 + 1} for n in range(80)]
LABELS = [{"id": n, "score": n % 4 + 2} for n in range(80)]
ITEMS = [{"id": 1, "input": "q", "output": "a", "reference": "a"}]
NUMBERS = ("n", "passes", "cases")


def call(function, **given):
    needed = [each for each in inspect.signature(function).parameters.values() if each.default is each.empty]
    others = {each.name: 1 if each.name in NUMBERS else "x" for each in needed if each.kind != each.VAR_POSITIONAL}
    result = function(**others | given)
    return run_blocking(result) if inspect.iscoroutine(result) else result


@pytest.mark.parametrize("function", [*FUNCTIONS, ReadOptions], ids=lambda function: function.__name__)
def test_a_value_of_the_wrong_type_is_refused_by_name(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, parameter in inspect.signature(function).parameters.items():
        wrong = [object(), b"bytes", lambda: None, datetime.UTC, 1j]
        wrong += [None] if parameter.default is not None and name != "accept" else []
        for value in wrong if parameter.kind != parameter.VAR_POSITIONAL else ():
            if value is None and "None" in str(parameter.annotation):
                continue
            with pytest.raises(InputError, match=rf"^`(ReadOptions\()?{name}\b"):
                call(function, **{name: value})
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "given",
    [
        {"scale": (1, 5)},
        {"reading": {"encoding": "cp1252"}},
        {"sequential": "false"},
        {"seed": 1.5},
        {"seed": True},
        {"level": "0.9"},
        {"by": [None]},
        {"by": {"topic": "a"}},
        {"split": ["test"]},
        {"human": {"id": [1], "score": [1]}},
    ],
)
def test_near_misses_are_refused_by_name(given):
    with pytest.raises(InputError, match=f"^`{next(iter(given))}` cannot"):
        audit_judge(SCORES, **given)


def test_a_value_that_may_hold_a_key_is_not_repeated():
    with pytest.raises(InputError, match="`params`") as error:
        score_items(ITEMS, "short-answer", "mock", params="api_key=hunter2")
    assert "hunter2" not in str(error.value)


def test_natural_values_give_what_plain_ones_do():
    assert rate_interval(np.int64(3), 10.0, level=np.float64(0.9), seed=np.int8(0)) == rate_interval(3, 10, level=0.9)
    items = [{"id": n, "output": "a", "topic": "ab"[n % 2]} for n in range(80)]
    plain = audit_judge(SCORES, LABELS, items=items, scale="1-5", by=["topic"], reading=ReadOptions(missing=["1"]))
    for by in ({"topic"}, np.array(["topic"]), iter(["topic"])):
        natural = {"by": by, "reading": ReadOptions(missing={1.0}), "sequential": np.False_, "examples": 5.0}
        assert audit_judge(SCORES, LABELS, items=items, scale="1-5", **natural) == plain


@pytest.mark.slow
def test_methods_check_their_arguments_too(tmp_path):
    result = calibrate_judge(SCORES, LABELS, scale="1-5", save=tmp_path / "recipe.json")
    recipe = load_recipe(tmp_path / "recipe.json")
    scores = dict.fromkeys(recipe.criteria[0].members, 3)
    assert recipe.apply(scores, id=7) == recipe.apply(scores, id="7")
    for name in ("scores", "criterion", "answer", "id"):
        with pytest.raises(InputError, match=f"^`{name}`"):
            recipe.apply(**{"scores": scores, name: object()})
    for method, name in ((result.to_rows, "table"), (result.to_html, "command"), (result.to_markdown, "command")):
        with pytest.raises(InputError, match=f"^`{name}`"):
            method(["x"])


def passes(item, criterion):
    return True


def test_a_function_may_be_the_judge():
    run = score_items(ITEMS, "short-answer", passes)
    assert (run.scored, score_items(ITEMS, "short-answer", f"python:{__name__}:passes", run).requests) == (1, 0)


STARTED, MAY_END = ({name: threading.Event() for name in ("first", "second")} for _ in range(2))


def waits(item, criterion):
    STARTED[item.output].set()
    return MAY_END[item.output].wait(20)


def process_state():
    return gc.get_threshold(), csv.field_size_limit(), list(sys.path), id(warnings.filters)


def test_calls_that_overlap_leave_the_process_as_it_was(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    limit, threads = csv.field_size_limit(1000), {}
    before = process_state()
    for name in STARTED:
        write(Path(f"{name}.csv"), [ITEMS[0] | {"output": name}])
        threads[name] = threading.Thread(target=score_items, args=(f"{name}.csv", "short-answer", waits))
        threads[name].start()
        assert STARTED[name].wait(20)
    for name, thread in threads.items():
        assert gc.get_threshold() != before[0]
        MAY_END[name].set(), thread.join()
    after = process_state()
    csv.field_size_limit(limit)
    assert after == before


def test_nor_does_a_call_that_fails_or_whose_warnings_were_silenced_out_of_turn():
    before = process_state()
    with pytest.raises(InputError):
        score_items([{"no id": 1}], "short-answer", "mock")
    with leaving_the_process_as_it_was():
        first, second = (warnings.catch_warnings(action="ignore") for _ in range(2))
        first.__enter__(), second.__enter__(), first.__exit__(), second.__exit__()
    assert process_state() == before
