"""Advice is data, which Python words with arguments and the command line with flags."""

import ast
import inspect
import io
import math
import re
import subprocess
import sys
import tokenize
from functools import cache
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest
import typer

import judgeaudit
from judgeaudit import InputError, ReadOptions, advice
from judgeaudit.advice import FUNCTIONS, Command, NextStep, Option, worded_by
from judgeaudit.cli import app
from judgeaudit.cli.flags import FlagWording
from judgeaudit.options.spec import REQUIRED, declarations

PACKAGE = Path(judgeaudit.__file__).parent
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
READING = set(inspect.signature(ReadOptions).parameters)


def flags_by_command(group, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from flags_by_command(command, f"{name} ")
        else:
            flags = {flag for each in command.params for flag in (each.opts[0], *each.secondary_opts)}
            yield prefix + name, {flag for flag in flags if flag.startswith("--")}


FLAGS = dict(flags_by_command(typer.main.get_command(app)))
ALL_FLAGS = set().union(*FLAGS.values())


def both_ways(words):
    with worded_by(FlagWording()):
        typed = str(words)
    return str(words), typed


@pytest.mark.parametrize(
    ("option", "in_python", "typed"),
    [
        (Option("max_cost"), "`max_cost`", "--max-cost"),
        (Option("split", "test"), '`split="test"`', "--split test"),
        (Option("seed", 0), "`seed=0`", "--seed 0"),
        (Option("force", True), "`force=True`", "--force"),
        (Option("judge", ["a b", "c"]), '`judge=["a b", "c"]`', "--judge 'a b' --judge c"),
        (Option("params", {"top_p": 0.9}), '`params={"top_p": 0.9}`', "--param top_p=0.9"),
        (Option("encoding"), "`ReadOptions(encoding=...)`", "--encoding"),
        (Option("same_question", True), "`ReadOptions(same_question=True)`", "--same-question"),
        (
            Option("columns", {"items.output": "answer"}),
            '`ReadOptions(columns={"items.output": "answer"})`',
            "--column items.output=answer",
        ),
        (Option("gate"), "`gate_exit_code`", "--gate"),
    ],
    ids=lambda each: each.name if isinstance(each, Option) else "",
)
def test_an_option_is_worded_for_whoever_asked(option, in_python, typed):
    assert both_ways(option) == (in_python, typed)


@pytest.mark.parametrize(
    ("command", "in_python", "typed"),
    [
        (Command("batch write"), "write_batch()", "batch write"),
        (Command("sample", "a b.db", n=9, judge=None), 'sample_for_labelling("a b.db", n=9)', "sample 'a b.db' --n 9"),
        (Command("audit", json=True), "audit_judge().model_dump_json()", "audit --json"),
        (
            Command("audit", missing=["-"], split="test"),
            'audit_judge(split="test", reading=ReadOptions(missing=["-"]))',
            "audit --missing - --split test",
        ),
    ],
    ids=lambda each: each.name if isinstance(each, Command) else "",
)
def test_a_command_is_worded_for_whoever_asked(command, in_python, typed):
    assert both_ways(command) == (f"`{in_python}`", f"`judgeaudit {typed}`")
    assert command.line == in_python


def test_a_step_is_changed_as_data_and_worded_last():
    step = NextStep("Run ", Command("sample", n=50), ".").then("Then run ", Command("audit"), ".")
    step = step.with_options("sample", split="test")
    assert both_ways(step) == (
        'Run `sample_for_labelling(n=50, split="test")`. Then run `audit_judge()`.',
        "Run `judgeaudit sample --n 50 --split test`. Then run `judgeaudit audit`.",
    )
    assert (step.command, step.runs("audit"), step.runs("tune")) == (Command("sample", n=50, split="test"), True, False)


def test_an_empty_step_adds_nothing():
    assert (bool(NextStep("")), NextStep().command, str(NextStep().then("Stop.").then(NextStep()))) == (
        False,
        None,
        "Stop.",
    )


def test_python_wording_returns_after_a_command_fails(cli):
    assert "--level cannot be 2." in cli("interval", 1, 2, "--level", 2).stderr
    assert str(Option("level")) == "`level`"


def test_the_tables_of_names_match_the_declarations():
    assert FUNCTIONS.keys() == FLAGS.keys()
    assert set(FUNCTIONS.values()) <= set(judgeaudit.__all__)
    assert set(advice._READ_OPTIONS) == READING
    assert {both_ways(Option(name))[1] for name in (*READING, *advice._ON_THE_RESULT)} <= ALL_FLAGS


@cache
def sources():
    paths = sorted(path for path in PACKAGE.rglob("*.py") if PACKAGE / "cli" not in path.parents)
    texts = {path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8") for path in paths}
    assert len(texts) > 100
    return {name: (text, ast.parse(text)) for name, text in texts.items()}


def spelled_out(text, tree):
    """Yields the line and the words of each flag or command line in a module's strings and comments."""
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    pieces = [(each.start[0], each.string) for each in tokens if each.type == tokenize.COMMENT]
    constants = (node for node in ast.walk(tree) if isinstance(node, ast.Constant))
    pieces += [(node.lineno, node.value) for node in constants if isinstance(node.value, str)]
    for line, piece in pieces:
        yield from ((line, flag) for flag in FLAG.findall(piece) if flag in ALL_FLAGS)
        yield from ((line, words) for words in re.findall(rf"\bjudgeaudit (?:batch|{'|'.join(FLAGS)})\b", piece))
    for node in (node for node in ast.walk(tree) if isinstance(node, ast.JoinedStr)):
        before_a_field = (each.value for each in node.values[:-1] if isinstance(each, ast.Constant))
        yield from ((node.lineno, "--{...}") for piece in before_a_field if re.search(r"(?<![\w-])--$", piece))


def test_a_spelled_out_flag_is_found():
    text = '# --level\nf"--{x} judgeaudit audit"\n"curl --data-binary, and judgeaudit audits"\n'
    assert sorted(spelled_out(text, ast.parse(text))) == [(1, "--level"), (2, "--{...}"), (2, "judgeaudit audit")]


def test_no_flag_or_command_line_is_spelled_out_below_the_command_line():
    # A tuned rubric is recognised by its stored header, which therefore cannot change.
    stored = {("outputs/rubric_file.py", "judgeaudit tune")}
    spelled = ((name, *each) for name, source in sources().items() for each in spelled_out(*source))
    assert [f"{name}:{line}: {words}" for name, line, words in spelled if (name, words) not in stored] == []


def python_names(command):
    names = set(inspect.signature(getattr(judgeaudit, FUNCTIONS[command])).parameters)
    return names | set(advice._ON_THE_RESULT) | (READING if "reading" in names else set())


def is_taken(name, value, commands):
    """Whether one of the commands takes the option both in Python and on the command line."""
    switched_off = isinstance(value, ast.Constant) and value.value is False
    flag = both_ways(Option(name, False if switched_off else None))[1]
    return any(name in python_names(each) and flag in FLAGS[each] for each in commands)


def unknown_names(tree):
    """Yields the line and the name of each option or command that advice names, and that does not exist."""
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    ours = {each.asname or each.name: each.name for at in imports if at.module == advice.__name__ for each in at.names}
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        kind = call.func.attr if isinstance(call.func, ast.Attribute) else ours.get(getattr(call.func, "id", None))
        name = call.args[0].value if call.args and isinstance(call.args[0], ast.Constant) else None
        if kind == "Option" and name and not is_taken(name, call.args[-1], FLAGS):
            yield call.lineno, name
        elif kind in ("Command", "with_options", "runs"):
            if name and name not in FLAGS:
                yield call.lineno, name
                continue
            for each in call.keywords:
                if each.arg and not is_taken(each.arg, each.value, [name] if name else FLAGS):
                    yield call.lineno, f"{name} {each.arg}"


def test_an_unknown_name_is_found():
    text = (
        "from judgeaudit.advice import Command, Option\n"
        "Option('max_cost'), Option('columns'), Command('audit', split='test', json=True)\n"
        "Option('column'), Option('progress'), Command('audti'), Command('sample', level=0.9)\n"
        "step.with_options('audit', n=1)\n"
    )
    found = sorted(name for _, name in unknown_names(ast.parse(text)))
    assert found == ["audit n", "audti", "column", "progress", "sample level"]


def test_advice_names_only_options_and_commands_that_exist():
    found = [f"{name}:{line}: {words}" for name, (_, tree) in sources().items() for line, words in unknown_names(tree)]
    assert found == []


def test_nothing_is_worded_while_a_module_is_imported():
    """With no wording in force, any attempt raises, and the traceback gives its place."""
    modules = [f"judgeaudit.{name[:-3].replace('/', '.')}" for name in sources() if "__" not in name]
    code = (
        "import importlib, sys; from judgeaudit.advice import worded_by\n"
        "with worded_by(None): [importlib.import_module(name) for name in sys.argv[1:]]"
    )
    done = subprocess.run([sys.executable, "-c", code, *modules], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def options_of(function):
    body = getattr(function, "__wrapped__", None)
    return declarations(body.__annotations__["options"]) if body else ()


def wrong_values(option):
    if get_origin(option.type) is Literal:
        yield from ("x", get_args(option.type)[0].upper())
    if limits := option.spec.limits:
        yield from (limits.low - 1, limits.high + 1, math.nan, "1")
        yield from (end for end in (limits.low, limits.high) if not limits.includes(end))
        yield from [limits.low + 0.5] if option.type is int else ()


PUBLIC = {name: options for name in judgeaudit.__all__ if (options := options_of(getattr(judgeaudit, name)))}


def call(name, **wrong):
    required = {each.name: 1 if each.type is int else "absent" for each in PUBLIC[name] if each.default is REQUIRED}
    result = getattr(judgeaudit, name)(**required | wrong)
    return result.send(None) if inspect.iscoroutine(result) else result


def test_every_commands_function_declares_its_options():
    assert set(FUNCTIONS.values()) - PUBLIC.keys() == {"run_demo", "load_rubric"}
    assert sum(len(list(wrong_values(each))) for options in PUBLIC.values() for each in options) > 400


@pytest.mark.parametrize("name", PUBLIC)
def test_a_wrong_value_from_python_names_the_argument_and_no_flag(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for option in PUBLIC[name]:
        for value in wrong_values(option):
            with pytest.raises(InputError, match=f"^`{option.name}` cannot be ") as caught:
                call(name, **{option.name: value})
            assert not FLAG.search(str(caught.value))
    with pytest.raises(TypeError, match=rf"^{name}\(\).*'levle'"):
        call(name, levle=0.9)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("function", "wrong"),
    [
        ("rate_interval", {"cases": 0}),
        ("rate_interval", {"passes": 2}),
        ("plan_sample", {"cases": 0}),
        ("plan_sample", {"half_width": 2}),
        ("plan_sample", {"difference": 2}),
        ("plan_sample", {"tpr": 0.9}),
        ("init_project", {"template": "x"}),
        ("audit_judge", {"where": "x"}),
        ("sample_for_labelling", {"paired": True, "stratify": True}),
    ],
)
def test_a_limit_that_is_checked_later_names_the_argument_too(function, wrong):
    with pytest.raises(InputError, match=rf"\b{next(iter(wrong))}\b") as caught:
        call(function, **wrong)
    assert not FLAG.search(str(caught.value))
