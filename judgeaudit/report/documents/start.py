"""Builds what the command line prints on a first run: the demo, the files to start from, and the shipped rubrics."""

import shlex
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from judgeaudit.advice import Command, Option
from judgeaudit.audit.result import Audit
from judgeaudit.compare.result import Comparisons
from judgeaudit.core.formatting import count
from judgeaudit.core.rubric import Rubric
from judgeaudit.inputs.first_look import LogsFound, Start
from judgeaudit.inputs.project import PROJECT_FILE
from judgeaudit.measure.result import Measurement
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import Block, Document, Headline, Note, Paragraph, Part, Quote, Quotes, Verbatim
from judgeaudit.report.documents.audit import audit_document
from judgeaudit.report.documents.decision import decision_card, grids

_PARTS = {"output": "answer", "output_a": "answer A", "output_b": "answer B"}


def demo_document(audit: Audit, measurement: Measurement | None, comparison: Comparisons | None) -> Document:
    opening = Paragraph(
        f"Three mock judges have just scored {audit.judges[0].criteria[0].counts.items} sample answers: one is fair, "
        "one likes long answers, and one is too harsh. Their scores are simulated from the answers' labels. "
        f"{Command('calibrate')} then corrected the harsh one."
    )
    brief = with_release(audit_document(audit).brief(), measurement, comparison)
    your_turn = [
        Headline("Now try your own data. Start from files that you can edit:"),
        *_first_run(f"{Command('init', 'my-eval').line} && cd my-eval"),
    ]
    return Document("A demo", [Part([opening]), *brief.parts, Part(your_turn)])


def with_release(audit: Document, measurement: Measurement | None, comparison: Comparisons | None) -> Document:
    """Follow the demo's audit with what a judge is for: a number to report, and a decision on a release."""
    if measurement is None or comparison is None:
        return audit
    opening = Paragraph(
        f"The fair mock then scored a second version, v2, on {comparison.comparisons[0].pairs} of the questions. Its "
        f"answers are model-labelled too. {Command('measure')} gives the number to report:"
    )
    decision: list[Block] = [
        Paragraph(f"And {Command('compare')} decides:"),
        decision_card(comparison),
        *grids(comparison),
    ]
    release = Part([opening, Headline(measurement.summary), *decision], "How good is v2, and should it ship?")
    told = sum(1 for _ in takewhile(lambda part: part.role in ("answer", "caveat"), audit.parts))
    return replace(audit, parts=[*audit.parts[:told], release, *audit.parts[told:]])


def _first_run(*first: str, items: str = "items.csv") -> list[Block]:
    score = Command("score", items, rubric="rubric.yaml", judge="mock", run="run.db")
    audit = Command("audit", "run.db", human="labels.csv")
    return [
        Verbatim("\n".join([*first, score.line, audit.line])),
        Paragraph("For a real judge, put openai:MODEL or ollama:MODEL in place of mock."),
    ]


def init_document(start: Start) -> Document:
    folder = f"./{start.folder}" if start.folder.startswith("-") else start.folder
    go_there = [] if Path(folder).resolve() == Path.cwd() else [f"cd {shlex.quote(folder)}"]
    if start.logs is None:
        wrote = Paragraph(f"Wrote {', '.join(start.written)}. They run as they are:")
        items = next(path.name for path in map(Path, start.written) if path.stem == "items")
        return Document("Files to start from", [Part([wrote, *_first_run(*go_there, items=items)])])
    judge = "The judge is the mock, which only simulates scores." if start.judge == "mock" else ""
    ending: list[Block] = [
        Paragraph(
            f"Wrote {' and '.join(start.written)}. If a column is wrong, correct it in {PROJECT_FILE}. {judge}".strip()
        ),
        Headline("Next, see what to do:"),
        Verbatim("\n".join([*go_there, Command("status").line])),
    ]
    notes: list[Block] = [Note("Note", text) for text in start.notes]
    return Document("A project from your logs", [Part([*_found_in(start.logs), *notes]), Part(ending)])


def _found_in(logs: LogsFound) -> list[Block]:
    kind = f", an export of {logs.tool}" if logs.tool else ""
    rows: list[tuple[str, ...]] = [(_PARTS.get(ours, ours), theirs) for ours, theirs in logs.columns.items()]
    if logs.columns.get("input") == logs.columns.get("output", ""):
        whole = logs.columns["input"]
        rows[:2] = [("input", f"{whole}, up to the user's last turn"), (_PARTS["output"], f"{whole}, after that")]
    rows += [("also shown", name) for name in logs.shows if name not in logs.columns]
    rows += [] if "id" in logs.columns else [("id", "none, so ids are made from the content")]
    found: Block = Cells(("Taken as", "Column"), rows)
    if logs.tool and all(ours == theirs for ours, theirs in logs.columns.items()):
        found = Paragraph(f"From its records come: {', '.join(row[0] for row in rows)}.")
    example = Quote("As the judge will see it:", {_PARTS.get(ours, ours): text for ours, text in logs.example.items()})
    return [
        Headline(f"Found {count(logs.answers, 'answer')} in {logs.path}{kind}."),
        found,
        Quotes("One answer", [example], essential=1),
    ]


def rubrics_document(rubrics: list[Rubric]) -> Document:
    rows: list[tuple[str, ...]] = [
        (rubric.name, ", ".join(criterion.name for criterion in rubric.criteria)) for rubric in rubrics
    ]
    blocks: list[Block] = [
        Cells(("Rubric", "Criteria"), rows),
        Paragraph(f"Use one with {Option('rubric', 'NAME')}, or copy it to edit:"),
        Verbatim(f"{Command('rubrics', 'NAME').line} > rubric.yaml"),
    ]
    return Document("The shipped rubrics", [Part(blocks)])
