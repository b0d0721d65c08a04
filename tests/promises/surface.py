"""All that the manual lets users' programs rely on, a line each. Run this module to pin what has been added."""

import inspect
import re
from pathlib import Path
from typing import get_type_hints

import typer
from pydantic import BaseModel

import judgeaudit
import judgeaudit.plugins
from judgeaudit.cli import app
from judgeaudit.errors import ExitCode
from judgeaudit.evidence.designs import DESIGNS

PINNED = Path(__file__).with_name("surface.txt")


def _parameters(name, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if each.kind is each.KEYWORD_ONLY else f"position {position}"
        default = "required" if each.default is each.empty else f"default {each.default!r}"
        yield f"{name}: {each.name}, {place}, {default}"


def _keys(model):
    """By the path to each key, since the names of the inner models are no promise."""
    schema = model.model_json_schema(mode="serialization")

    def walk(node, path):
        if reference := node.get("$ref"):
            name = reference.rpartition("/")[2]
            # An estimate is the same everywhere, and is pinned under its own name.
            yield from [f"{path} is an Estimate"] if name == "Estimate" else walk(schema["$defs"][name], path)
        for key, child in node.get("properties", {}).items():
            yield f"{path}.{key}"
            yield from walk(child, f"{path}.{key}")
        yield from (f"{path} may be {value}" for value in node.get("enum", ()))
        children = node.get("anyOf", []) + node.get("oneOf", []) + [node.get("items"), node.get("additionalProperties")]
        for child in children:
            yield from walk(child, path) if isinstance(child, dict) else ()

    seen = set(walk(schema, model.__name__))
    return {line for line in seen if f"{line} is an Estimate" not in seen}


def _python():
    for name in judgeaudit.__all__:
        exported = getattr(judgeaudit, name)
        yield f"judgeaudit.{name}"
        if inspect.isclass(exported) and issubclass(exported, Exception):
            yield f"{name} is a {exported.__base__.__name__}"
        elif inspect.isclass(exported) and issubclass(exported, BaseModel):
            yield from _keys(exported)
        else:
            yield from _parameters(name, exported)
            returned = get_type_hints(exported).get("return")
            yield from _keys(returned) if inspect.isclass(returned) and issubclass(returned, BaseModel) else ()
    for method in ("assert_trusted", "to_html", "to_markdown"):
        yield from _parameters(f"AuditResult.{method}", getattr(judgeaudit.AuditResult, method))


def _commands(command, name):
    yield name
    for each in command.params:
        yield f"{name} {each.opts[0]}, {'required' if each.required else f'default {each.default}'}"
    for sub, child in getattr(command, "commands", {}).items():
        yield from _commands(child, f"{name} {sub}")


def _codes():
    for name in ("STOPPED", "BAD_INPUT", "GATE_FAILED", "GATE_UNDECIDED"):
        yield f"exit {ExitCode[name].value}: {name}"
    for rules in Path(judgeaudit.__file__).parent.glob("audit/rules/*.py"):
        found = re.findall(r'"(?:convicts|withholds|supports|warns|informs)",\s*"(\w+)"', rules.read_text())
        yield from (f"reason {code}" for code in found)
    yield from (f"reason {design.caveat.code}" for design in DESIGNS.values() if design.caveat)


def surface():
    plugins = (f"judgeaudit.plugins.{name}" for name in judgeaudit.plugins.__all__)
    return {*_python(), *plugins, *_commands(typer.main.get_command(app), "judgeaudit"), *_codes()}


def documented():
    """The lines whose names all stand in the manual's code. A flag there stands for its argument too."""
    root = Path(__file__).parents[2]
    text = "".join(page.read_text(encoding="utf-8") for page in (root / "README.md", *root.glob("docs/*.md")))
    code = " ".join(re.findall(r"```.*?```|`[^`\n]+`", text, re.S))
    shown = set(re.findall(r"\w+", code)) | set(re.findall(r"\w+", code.replace("-", "_")))
    shown |= {name.removeprefix("__") for name in shown}

    def is_shown(line):
        if line.startswith("exit ") or " is a " in line:
            return line.startswith("exit ") or line.split()[0] in shown
        if (name := line.partition(": ")[0]) != line and ", position " in line:
            return name.split(".")[-1] in shown  # a documented call may give any of these by position
        path = re.sub(r", (keyword|required|default).*| is an Estimate|^reason |^\w+Result\b", "", line)
        return set(re.findall(r"\w+", path.replace(" may be ", " ").replace(" --", " ").replace("-", "_"))) <= shown

    return set(filter(is_shown, surface()))


def pinned():
    return set(PINNED.read_text().splitlines())


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in sorted(pinned() | documented())))
