"""A first run: the demo, the files of `init`, and the shipped rubrics."""

import shlex
from pathlib import Path

from judgeaudit.audit.result import Audit
from judgeaudit.core.rubric import Rubric
from judgeaudit.report.charts import Cells
from judgeaudit.report.document import Block, Document, Headline, Note, Paragraph, Part, Verbatim
from judgeaudit.report.documents.audit.verdicts import judge_part


def demo_document(audit: Audit) -> Document:
    opening: list[Block] = [
        Paragraph(
            f"Three mock judges have just scored {audit.judges[0].criteria[0].counts.items} sample answers. The "
            "answers are model-labelled, and the judges are simulated from those labels: one with noise alone, one "
            "with a taste for long answers too, and one that is merely too harsh. A probe then padded the answers "
            "with filler for the first two, and `judgeaudit calibrate` mended the third."
        )
    ]
    claim = Part([Note("Claim", audit.claim)] if audit.claim else [])
    your_turn = [
        Headline("Now try your own data. Start from files that you can edit:"),
        *_first_run("judgeaudit init my-eval && cd my-eval"),
    ]
    return Document("A demo", [Part(opening), claim, *map(judge_part, audit.judges), Part(your_turn)])


def init_document(folder: Path, written: list[Path]) -> Document:
    go_there = [] if folder == Path() else [f"cd {shlex.quote(str(folder))}"]
    wrote = Paragraph(f"Wrote {', '.join(map(str, written))}. They run as they are:")
    return Document(
        "Files to start from",
        [Part([wrote, *_first_run(*go_there, items=next(path.name for path in written if path.stem == "items"))])],
    )


def rubrics_document(rubrics: list[Rubric]) -> Document:
    rows: list[tuple[str, ...]] = [
        (rubric.name, ", ".join(criterion.name for criterion in rubric.criteria)) for rubric in rubrics
    ]
    blocks: list[Block] = [
        Cells(("Rubric", "Criteria"), rows),
        Paragraph("Use one with --rubric NAME, or copy it to edit:"),
        Verbatim("judgeaudit rubrics NAME > rubric.yaml"),
    ]
    return Document("The shipped rubrics", [Part(blocks)])


def _first_run(*first: str, items: str = "items.csv") -> list[Block]:
    score = f"judgeaudit score {items} --rubric rubric.yaml --judge mock --run run.db"
    return [
        Verbatim("\n".join([*first, score, "judgeaudit audit run.db --human labels.csv"])),
        Paragraph("For a real judge, put openai:MODEL or ollama:MODEL in place of mock."),
    ]
