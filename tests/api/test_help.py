"""`help()` on any exported name is enough to call it."""

import doctest
import inspect
import re
import subprocess
import sys

import pytest

import judgeaudit

EXPORTED = {name: getattr(judgeaudit, name) for name in judgeaudit.__all__}
FUNCTIONS = {name: each for name, each in EXPORTED.items() if inspect.isfunction(each)}
CLASSES = {name: each for name, each in EXPORTED.items() if inspect.isclass(each) and not issubclass(each, Exception)}
BUILT_BY_USERS = {name: CLASSES[name] for name in ("Criterion", "Item", "ReadOptions", "Rubric")}
METHODS = {
    method.__qualname__: method
    for owner in CLASSES.values()
    for name, method in inspect.getmembers(owner, inspect.isroutine)
    if not name.startswith(("_", "model_")) and (getattr(method, "__module__", None) or "").startswith("judgeaudit")
}
CALLABLES = FUNCTIONS | BUILT_BY_USERS | METHODS


def section(documented, title):
    found = re.search(rf"^{title}:\n((?: .*\n)+)", f"{inspect.cleandoc(documented.__doc__ or '')}\n", re.M)
    return found[1] if found else ""


def described(documented, title):
    return set(re.findall(r"^    \**(\w+):\s+\S", section(documented, title), re.M))


def parameters(function):
    return inspect.signature(function).parameters.keys() - {"self"}


def test_the_names_and_options_are_found():
    assert {"audit_judge", "ReadOptions", "AuditResult.assert_trusted", "Estimate.of"} <= CALLABLES.keys()
    assert {"items", "max_cost"} <= parameters(judgeaudit.score_items)


@pytest.mark.parametrize("name", CALLABLES)
def test_every_parameter_is_described_and_no_other(name):
    assert CALLABLES[name].__doc__
    assert described(CALLABLES[name], "Args") == parameters(CALLABLES[name])


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_says_what_it_returns_and_raises(name):
    assert section(FUNCTIONS[name], "Returns")
    if parameters(FUNCTIONS[name]):
        assert "InputError" in described(FUNCTIONS[name], "Raises")


@pytest.mark.parametrize("name", sorted(CLASSES.keys() - BUILT_BY_USERS.keys()))
def test_a_result_describes_fields_that_it_has(name):
    fields = getattr(CLASSES[name], "model_fields", None) or CLASSES[name].__annotations__
    assert set() < described(CLASSES[name], "Attributes") <= fields.keys()


@pytest.mark.parametrize("name", [name for name, each in EXPORTED.items() if ">>>" in (each.__doc__ or "")])
def test_an_example_runs_among_the_files_of_init(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    judgeaudit.init_project()
    example = doctest.DocTestParser().get_doctest(EXPORTED[name].__doc__, dict(EXPORTED), name, None, None)
    assert doctest.DocTestRunner().run(example).failed == 0


@pytest.mark.slow
def test_it_imports_without_docstrings():
    subprocess.run([sys.executable, "-OO", "-c", "from judgeaudit import probe_judge"], check=True)
