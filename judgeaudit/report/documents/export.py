"""What `export` wrote."""

from judgeaudit.core.wording import count
from judgeaudit.report.document import Document, Paragraph, Part
from judgeaudit.store.export_result import ExportResult


def export_document(result: ExportResult) -> Document:
    lines = [f"Wrote {count(result.rows, 'judgment')} to {result.out}.", *result.notes]
    return Document("Exported judgments", [Part([Paragraph(line) for line in lines])])
