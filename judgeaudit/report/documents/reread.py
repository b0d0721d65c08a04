"""What `reread` changed."""

from judgeaudit.judging.rereading import RereadResult
from judgeaudit.report.document import Document, Paragraph, Part


def reread_document(result: RereadResult) -> Document:
    lines = [result.finding]
    if result.changed:
        lines.append("Exports and saved audits that were made before hold the earlier readings. Make them again.")
    return Document("Replies read again", [Part([Paragraph(line) for line in lines])])
