"""What a saved audit found of one judge on one criterion, and which kind of answers its labels covered."""

from collections.abc import Mapping
from dataclasses import dataclass

from judgeaudit.core.result import Section, Verdict


class Coverage(Section):
    fields: dict[str, dict[str, int]] = {}
    """For each of the items' own fields that sorts them into a few kinds, the labelled answers of each kind."""
    systems: list[str] = []
    shortest: int | None = None
    longest: int | None = None
    """In characters."""


@dataclass(frozen=True, kw_only=True)
class SavedFinding:
    verdict: Verdict
    where: Mapping[str, list[str]]
    coverage: Coverage | None
    """None where nothing was labelled, and in audits that were saved before it was recorded."""
    weak_slices: list[tuple[str, str]]
    """The field and value of each on which the judge did surely worse."""
    pooled_judgments: float
    """How many judgments of an answer the audit pooled into one score; 1 where it took each as it is."""
    failed_probes: list[str]
    """Those that the judge is now known to fail, whatever the audit knew."""
    includes_tune_half: bool = False
    """The judge is now known to be tuned, and the audit did not leave the tune half out."""
