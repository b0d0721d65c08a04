"""Plugins from packages outside the tree: the one that docs/plugins.md shows, and each kind of broken one."""

import contextlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import tomllib
from importlib.metadata import distributions
from pathlib import Path

import pytest

from judgeaudit import InputError, RunStopped, audit_judge, init_project, load_judge, plugins, score_items
from judgeaudit.core import entry_points
from judgeaudit.inputs.importers import open_source
from judgeaudit.inputs.options import ReadOptions
from tests.support.tables import rows, rubric, write

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs/plugins.md").read_text(encoding="utf-8")
PROMPTFOO = ROOT / "tests/inputs/importers/files/promptfoo-systems.json"
ITEMS = [{"id": f"q{n}", "input": "Why?", "output": f"Answer {n}"} for n in range(3)]
PASS = '{"explanation": "Fine.", "score": "pass"}'
KEY = "s3cr3t/of+the-plugin"


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)


def write_metadata(folder, package, groups):
    info = folder / f"{package.replace('-', '_')}-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
    sections = (f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in own.items()) for group, own in groups.items())
    (info / "entry_points.txt").write_text("\n".join(sections))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a package of one module, whose code can use every name in judgeaudit.plugins."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("judgeaudit.judging.runner.BACKOFF", (0, 0))
    modules = []

    def install(kind, code, name="acme", package="acme-tools"):
        folder, module = tmp_path / package, package.replace("-", "_")
        target = f"{module}:Client" if kind == "backend" else module
        write_metadata(folder, package, {f"judgeaudit.{kind}s": {name: target}})
        header = f"import asyncio, sys\nfrom judgeaudit.plugins import *\nPASS, KEY, calls = {PASS!r}, {KEY!r}, []\n"
        (folder / f"{module}.py").write_text(header + textwrap.dedent(code))
        monkeypatch.syspath_prepend(folder)
        modules.append(module)

    yield install
    for module in modules:
        sys.modules.pop(module, None)


def client(body="return PASS", extra=""):
    complete = f"    async def complete(self, request):\n        calls.append(request)\n        {body}\n"
    return f"class Client(ModelClient):\n{complete}    {extra}\n"


def importer(
    recognises="return 'acme' in file.first_record",
    read="return Imported(scores=[JudgeScore('a', 'quality', 'pass', judge=__name__)])",
):
    return f"def recognises(file):\n    {recognises}\ndef read(file):\n    {read}\n"


def score(judge="acme:m", items=ITEMS, **options):
    return score_items(items, rubric(), judge, "run.db", **options)


def calls():
    return sys.modules["acme_tools"].calls


def tool_of(path):
    return getattr(open_source(path, "scores", ReadOptions()), "tool", None)


def test_the_manuals_package_works_through_the_real_command(tmp_path):
    site, project = tmp_path / "site", tomllib.loads(blocks("toml")[0])["project"]
    write_metadata(site, project["name"], project["entry-points"])
    for code in blocks("python"):
        (site / code.split()[1]).write_text(code)
    init_project(tmp_path / "work")
    (tmp_path / "work/acme.jsonl").write_text(blocks("json")[0])

    def run(line):
        command = [sys.executable, "-m", *shlex.split(line), "--json"]
        variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(site)])}
        done = subprocess.run(command, cwd=tmp_path / "work", env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    scoring, auditing = blocks("sh")
    scored = run(scoring)
    assert (scored["scored"], scored["provenance"]["provider"], scored["provenance"]["input_tokens"]) == (
        12,
        "acme",
        2400,
    )
    audit = run(auditing)
    (judge,) = audit["judges"]
    assert (judge["judge"], judge["criteria"][0]["labels"]["compared"]) == ("acme-grader", 2)
    assert 'read by the importer "acme" of the package judgeaudit-acme 1.0' in " ".join(audit["notes"])


def test_the_manual_names_all_that_plugins_import():
    assert len(plugins.__all__) == 12
    assert [name for name in plugins.__all__ if f"`{name}" not in PAGE] == []


def test_a_backend_is_given_the_headers_and_a_token_that_is_renewed(install):
    body = (
        "if request.token == 'token-number-1': raise AccessRefused('expired')\n"
        "        return PASS.replace('Fine.', f'{request.token} {request.headers}')"
    )
    install("backend", client(body))
    result = score(headers={"X-Key": KEY}, token_command="echo >> count; echo token-number-$(grep -c '' count)")
    assert (result.scored, Path("count").read_text()) == (3, "\n\n")
    assert (calls()[-1].headers, calls()[-1].token) == ({"x-key": KEY}, "token-number-2")
    seen = repr(calls()) + Path("run.db").read_text(errors="replace")
    assert KEY not in seen
    assert "token-number" not in seen


@pytest.mark.parametrize("error", ["AccessRefused", "RunStopped"])
def test_a_backends_errors_lose_the_headers_and_token(install, error):
    install("backend", client(f"raise {error}(f'No: {{request.token}} {{request.headers}}')"))
    with pytest.raises(RunStopped, match="No: ") as caught:
        score(headers={"x-pin": "4711"}, token_command="echo opensesame")
    assert not re.search("4711|opensesame", str(caught.value).splitlines()[0])


@pytest.mark.parametrize(("cut_off", "sent"), [(True, 2), (False, 3)])
def test_a_backends_call_that_was_cut_off_counts_against_the_budget(install, cut_off, sent):
    install("backend", client(f"raise TryAgain('Lost.', cut_off={cut_off})"))
    with contextlib.suppress(RunStopped):
        score(items=ITEMS[:1], max_cost=2.5, price="0,1000", max_tokens=1000)
    assert len(calls()) == sent


def test_the_installed_entry_points_are_those_declared():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    for kind in ("backend", "importer"):
        own = {each.name: each.entry_point.value for each in entry_points.installed(kind) if each.is_built_in}
        assert own == declared[f"judgeaudit.{kind}s"], "install judgeaudit again"


def test_a_stale_install_says_to_reinstall(install, monkeypatch):
    install("backend", client(), name="openai")
    others = [each for each in distributions() if each.name != "judgeaudit"]
    monkeypatch.setattr(entry_points, "distributions", lambda path: others)
    for use in (lambda: score("openai:m"), lambda: audit_judge(PROMPTFOO)):
        with pytest.raises(InputError, match="Reinstall it"):
            use()
    assert audit_judge(write("scores.csv", rows(["pass"]))).judges


def test_only_the_named_backend_is_imported(install):
    install("backend", client())
    assert score("mock").scored == 3
    assert "acme_tools" not in sys.modules
    with pytest.raises(InputError, match="one of acme, anthropic"):
        score("acne:m")


def test_a_backend_gets_the_settings_opens_once_and_resumes(install):
    hooks = "async def open(self): await asyncio.sleep(0.01); calls.append('open')\n"
    install("backend", client(extra=hooks + "    async def close(self): calls.append('close')"))
    settings = {"temperature": 0.5, "max_tokens": 9, "params": {"top_k": 3}}
    assert score(dry_run=True).dry_run.calls == 3
    assert [(result.scored, result.requests) for result in (score(**settings), score(**settings))] == [(3, 3), (3, 0)]
    opened, request, _, _, closed = calls()
    assert (opened, closed) == ("open", "close")
    assert {name: getattr(request, name) for name in settings} == settings
    assert "Good?" in request.system and "Answer" in request.user and "score" in request.schema["properties"]


def test_another_address_is_another_judge(install):
    install("backend", client())
    assert [score(base_url=f"grpc://{host}").requests for host in ("eu", "u:password1@eu", "us")] == [3, 0, 3]


UNUSABLE_BACKENDS = {
    "a missing library": ("import acme_sdk", "No module named 'acme_sdk'"),
    "an exit": ("sys.exit(3)", "SystemExit: 3"),
    "a syntax error": ("def", "SyntaxError"),
    "no such name": ("", "no attribute 'Client'"),
    "not a class": ("Client = 7", "no subclass"),
    "a built-in backend": ("from judgeaudit.judging.backends.mock import Mock as Client", "no subclass"),
    "no method": ("class Client(ModelClient): pass", "async def complete"),
    "a blocking method": (client().replace("async ", ""), "async def complete"),
    "an exit in set-up": (client(extra="def __init__(self, *given): sys.exit('no region')"), "no region"),
    "a refusal": (client(extra="def __init__(self, *given): raise InputError('No such model.')"), "No such model."),
}


@pytest.mark.parametrize(("code", "cause"), UNUSABLE_BACKENDS.values(), ids=UNUSABLE_BACKENDS)
def test_an_unusable_backend_is_named_and_stops_no_other(install, code, cause):
    install("backend", code)
    with pytest.raises(InputError, match=f'backend "acme" of the package acme-tools 1.0.*{re.escape(cause)}'):
        score()
    assert score("mock").scored == 3


FAILING_CALLS = {
    "raise ValueError(PASS)": "error",
    "sys.exit(0)": "error",
    "raise asyncio.CancelledError": "error",
    "asyncio.current_task().cancel(); return PASS": "error",
    "raise ExceptionGroup('all', [OSError()])": "error",
    "raise TryAgain('busy', wait='soon')": "error",
    "await asyncio.sleep(60)": "error",
    "return None": "error",
    "return 1": "error",
    "return {'score': 'pass'}": "error",
    "return PASS.encode()": "error",
    "return Reply(PASS, finish='length')": "error",
    "return Reply(PASS, cost=float('nan'))": "error",
    "return Reply(PASS, input_tokens=-1)": "error",
    "return PASS + ' ' * 10**7": "error",
    "return Reply(PASS, finish='truncated')": "truncated",
    "return Reply(PASS, finish='refused')": "refused",
    "return Reply('', finish='too_long')": "too_long",
    "return ''": "unparsed",
    "return 'Hard to say.'": "unparsed",
    "return PASS.replace('pass', 'superb')": "off_scale",
}


@pytest.mark.parametrize(("body", "status"), FAILING_CALLS.items())
def test_a_failing_call_is_a_failed_judgment(install, body, status):
    install("backend", client(f"if 'Answer 1' not in request.user: return PASS\n        {body}"))
    result = score(timeout=0.3)
    assert (result.scored, [(each.status, each.count) for each in result.failures]) == (2, [(status, 1)])


def test_an_exception_is_named_and_asked_again_by_the_next_run(install):
    install("backend", client("return PASS if len(calls) > 1 else 1 / 0"))
    assert re.search('"acme" of the package acme-tools.*ZeroDivisionError', score().failures[0].example)
    again = score()
    assert (again.scored, again.requests) == (3, 1)


def test_a_backend_can_ask_for_a_retry(install):
    install("backend", client("if len(calls) == 1: raise TryAgain('busy', 0, True)\n        return PASS"))
    result = score()
    assert (result.scored, result.requests) == (3, 4)


@pytest.mark.parametrize(
    "code", [client("raise RunStopped('bad key')"), client(extra="async def open(self): sys.exit('bad key')")]
)
def test_a_backend_can_stop_the_run(install, code):
    install("backend", code)
    with pytest.raises(RunStopped, match=r"acme-tools.*bad key"):
        score()


def test_a_failure_to_close_loses_nothing(install, caplog):
    install("backend", client(extra="async def close(self): raise OSError('stuck')"))
    assert score().scored == 3
    assert re.search("acme-tools.*stuck", caplog.text)


@pytest.mark.parametrize("takes_images", [True, False])
def test_images_are_sent_or_refused(install, takes_images):
    install("backend", client(extra=f"takes_images = {takes_images}"))
    png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
    parts = [{"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}}]
    items = [{"id": "a", "input": [{"role": "user", "content": parts}], "output": "A dot."}]
    if takes_images:
        assert score(items=items).scored == 1
        assert [part.data for part in calls()[0].parts if isinstance(part, plugins.Image)] == [png]
    else:
        with pytest.raises(InputError, match="takes no images"):
            score(items=items)


LEAKS = {
    "a reply": client("return Reply(PASS.replace('Fine', KEY), served_model=KEY)", "secrets = [KEY]"),
    "an exception": client("raise ValueError('x' * 280 + KEY)", "secrets = KEY"),
    "a retry": client("raise TryAgain(KEY)", "secrets = [KEY]"),
    "a stop": client("raise RunStopped(KEY)", "secrets = [KEY]"),
    "a late token": client("self.secrets = [KEY]; raise ValueError(KEY)"),
    "a bearer token": client("raise ValueError(f'Authorization: Bearer {KEY}')"),
    "the address": client(extra="secrets, address = [KEY], KEY"),
    "set-up": client(extra="def __init__(self, *given): self.secrets = [KEY]; raise ValueError(KEY)"),
    "the environment": client("raise ValueError(KEY)"),
    "the environment, on import": "raise ValueError(KEY)",
    "the base URL": client("raise ValueError(self.base_url)"),
}


@pytest.mark.parametrize("place", [*LEAKS, "control"])
def test_a_key_reaches_no_file_or_message(install, cli, monkeypatch, place):
    install("backend", LEAKS.get(place, client("raise ValueError(KEY)")))
    if "environment" in place:
        monkeypatch.setenv("ACME_API_KEY", KEY)
    flags = ["--base-url", "grpc://eu?key=s3cr3t%2Fof%2Bthe-plugin"] if "URL" in place else []
    items = write("items.csv", [item | {"reference": "Yes"} for item in ITEMS])
    result = cli("score", items, "--rubric", "short-answer", "--judge", "acme:m", "--run", "run.db", *flags)
    stored = b"".join(path.read_bytes() for path in Path().glob("run.db*"))
    everything = result.stdout + result.stderr + stored.decode(errors="replace")
    assert ("s3cr3t" in everything, "[hidden]" in everything) == (place == "control", place != "control")


@pytest.mark.parametrize(("name", "rival"), [("acme", "acme-other 1.0"), ("openai", "judgeaudit")])
def test_a_backend_name_that_is_declared_twice_is_an_error_when_used(install, name, rival):
    install("backend", client(), name=name)
    install("backend", client(), package="acme-other")
    with pytest.raises(InputError, match="more than once") as refusal:
        score(f"{name}:m")
    assert rival in str(refusal.value) and "acme-tools 1.0" in str(refusal.value)
    assert score("mock").scored == 3


def test_a_backend_cannot_pass_for_a_calibrated_judge(install):
    install("backend", client(), name="recipe")
    with pytest.raises(InputError, match="reserved"):
        score("recipe:m")


def test_one_package_on_the_path_twice_is_no_clash(install, monkeypatch):
    install("backend", client())
    monkeypatch.syspath_prepend(shutil.copytree("acme-tools", Path("copy").resolve()))
    assert score().scored == 3


SKIPPED_IMPORTERS = {
    "a missing library": ("import acme_sdk", "No module named 'acme_sdk'"),
    "an exit": ("sys.exit(3)", "SystemExit: 3"),
    "no functions": ("recognises = read = 7", "lacks the functions"),
    "an exception": (importer("return file.first_record['version']"), "KeyError: 'version'"),
    "an exit in recognises": (importer("sys.exit(4)"), "SystemExit: 4"),
    "nonsense": (importer("return 'no'"), "must return True or False"),
    "claims everything": (importer("return True"), "claims even a table"),
}


@pytest.mark.parametrize(("code", "cause"), SKIPPED_IMPORTERS.values(), ids=SKIPPED_IMPORTERS)
def test_a_broken_importer_is_reported_where_it_might_have_mattered(install, code, cause):
    install("importer", code)
    named = f'importer "acme" of the package acme-tools 1.0.*{re.escape(cause)}'
    Path("object.json").write_text('{"acme": 1}')
    for unreadable in (write("lines.jsonl", [{"acme": 1}]), "object.json"):
        with pytest.raises(InputError, match=named):
            audit_judge(unreadable)
    assert re.search(named, " ".join(audit_judge(write("maybe.csv", rows(["pass"], acme="1"))).notes))
    for unaffected in (write("plain.csv", rows(["pass"])), PROMPTFOO):
        assert "acme" not in " ".join(audit_judge(unaffected).notes)
    install("importer", importer(), name="zenith", package="zenith")
    assert tool_of("lines.jsonl") == "zenith"


def test_a_sound_importer_leaves_other_tables_alone(install):
    install("importer", importer())
    audit_judge(write("plain.csv", rows(["pass"])))
    assert "acme_tools" not in sys.modules
    assert "acme" not in " ".join(audit_judge(write("other.csv", rows(["pass"], topic="x"))).notes)
    assert tool_of(write("own.csv", rows(["pass"], acme="1"))) == "acme"


FAILING_READS = {
    "raise OSError('torn')": "OSError: torn",
    "sys.exit(0)": "SystemExit: 0",
    "raise InputError('Line 2 is cut short.')": "Line 2 is cut short.",
    "return None": "returned NoneType",
    "return [{'id': 'a', 'score': 1}]": "returned list",
    "return Imported()": "no items, scores or labels",
    "return Imported(items=[{'output': 'x'}])": 'item 1 has no "id"',
    "return Imported(scores=[JudgeScore('a', 'quality', [1])])": "JudgeScore",
    "found = Imported(); found.scores.append(7); return found": "scores.0",
    "return Imported(labels=[HumanLabel('a', 'quality', 1)])": "blind",
}


@pytest.mark.parametrize(("body", "cause"), FAILING_READS.items())
def test_a_recognised_file_that_cannot_be_read_is_not_taken_for_a_table(install, body, cause):
    install("importer", importer(read=body))
    with pytest.raises(InputError, match=f'importer "acme" of the package acme-tools 1.0.*{re.escape(cause)}'):
        audit_judge(write("own.csv", rows(["pass"], acme="1")))
    assert tool_of(write("other.csv", rows(["pass"], topic="x"))) is None


def test_what_is_imported_keeps_its_meaning(install):
    scores = "[JudgeScore(n, 'quality', s) for n, s in enumerate([True, False, None, float('nan')])]"
    labels = "[HumanLabel(n, 'quality', True, blind=n == 0) for n in range(2)]"
    install("importer", importer(read=f"return Imported(scores={scores}, labels={labels})"))
    export = open_source(path := write("own.jsonl", [{"acme": 1}]), "scores", ReadOptions())
    assert [each.status for each in export.judgments] == ["ok", "ok", "error", "error"]
    assert [row["blind"] for _, row in export.labels] == ["yes", "no"]
    assert "acme-tools" in " ".join(audit_judge(rows(["pass"], id="0", criterion="quality"), path).notes)


def test_an_importer_cannot_take_or_alter_our_formats(install):
    install("importer", importer("file.document.clear(); return 'promptfoo' in file.path.name"), name="aaa")
    assert tool_of(PROMPTFOO) == "promptfoo"
    Path("table.json").write_text(json.dumps(rows(["pass"], topic="x")))
    assert open_source("table.json", "scores", ReadOptions()).texts("score") == ["pass"]


@pytest.mark.parametrize("names", ["ab", "ba"])
def test_importers_are_tried_by_name_whatever_the_order_of_installs(install, names):
    for name in names:
        install("importer", importer(), name=name, package=f"acme-{name}")
    assert tool_of(write("own.jsonl", [{"acme": 1}])) == "a"


def test_the_built_in_importers_keep_their_order():
    own = [each for each in entry_points.installed("importer") if each.is_built_in]
    order = "inspect promptfoo deepeval label-studio mlflow phoenix langfuse langsmith ragas"
    assert " ".join(each.name for each in sorted(own, key=lambda each: each.load().ORDER)) == order


def test_an_importer_name_that_is_declared_twice_is_an_error_when_used(install):
    install("importer", importer(), name="promptfoo")
    for path in (PROMPTFOO, write("own.jsonl", [{"acme": 1}])):
        with pytest.raises(InputError, match=r"acme-tools 1\.0 and judgeaudit .* Uninstall acme-tools,"):
            tool_of(path)
    assert tool_of(PROMPTFOO.with_name("deepeval.json")) == "DeepEval"


def test_a_loaded_judge_sends_a_plugin_the_same_request_and_opens_it_once(install):
    install("backend", client(extra="async def open(self):\n        calls.append('open')"))
    score(temperature=0.5, params={"top_p": 0.9}, concurrency=1)
    by_score = list(calls())
    calls().clear()
    with load_judge(rubric(), "acme:m", temperature=0.5, params={"top_p": 0.9}) as judge:
        assert [judge.grade(item).passed for item in ITEMS] == [True] * 3
    assert calls() == by_score
