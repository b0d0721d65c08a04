"""What `label` reports when it is stopped."""

from typing import Literal

from judgeaudit.audit.result import Audit
from judgeaudit.core.result import Section
from judgeaudit.labelling.served.looks import LabellingStatus


class Labelling(Section):
    schema_version: Literal[1] = 1
    out: str
    rater: str
    labelled: int
    status: LabellingStatus
    audit: Audit | None
