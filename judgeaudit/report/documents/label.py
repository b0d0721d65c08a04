"""Where labelling has got to."""

from dataclasses import replace

from judgeaudit.core.wording import count
from judgeaudit.labelling.served.result import Labelling
from judgeaudit.report.document import Document, Headline, Note, Part
from judgeaudit.report.documents.audit import audit_document


def label_document(result: Labelling) -> Document:
    saved = (
        f"{result.out} has labels for {count(result.labelled, 'answer')}." if result.labelled else "No label was given."
    )
    if result.audit is None:
        step = Note("Next", "The verdict is not settled yet. The same command goes on from here.")
        return Document("Labelling", [Part([Headline(saved), step])])
    audit = audit_document(result.audit).brief()
    return replace(audit, parts=[Part([Headline(saved)]), *audit.parts])
