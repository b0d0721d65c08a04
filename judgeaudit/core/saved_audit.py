"""What a saved audit found of one judge on one criterion, and which kind of answers its labels covered."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from judgeaudit.core.formatting import count, percent
from judgeaudit.core.result import Section, Verdict
from judgeaudit.stats.estimate import Estimate


class Coverage(Section):
    """The kinds of answers that an audit's labels covered."""

    fields: dict[str, dict[str, int]] = {}
    """The number of labelled answers with each value, for each of the items' own fields that has few values."""
    systems: list[str] = []
    shortest: int | None = None
    longest: int | None = None
    """`shortest` and `longest` are the lengths of labelled answers, in characters."""


@dataclass(frozen=True, kw_only=True)
class SavedFinding:
    """What a saved audit found of one judge on one criterion."""

    verdict: Verdict
    where: Mapping[str, list[str]]
    coverage: Coverage | None
    """The coverage is None where nothing was labelled, or the audit does not record it."""
    weak_slices: list[tuple[str, str]]
    """The field and value of each slice on which the judge did clearly worse."""
    weak_tags: list[str]
    """On a checklist, the tags of the checks on which it did."""
    had_no_faults: bool
    """Whether it audited a checklist, and no list in it had a check with negative points."""
    pooled_judgments: float
    """How many judgments of an answer the audit pooled into one score; 1 where it took each as it is."""
    failed_probes: list[str]
    """The probes that the judge is now known to fail, whatever the audit knew."""
    favoured: list[str]
    """The systems to which the judge was found more lenient, or harsher, than to the rest."""
    leniency: Mapping[str, Estimate]
    """For each system whose test was left open, the judge's leniency to it minus its leniency to the others."""
    length_is_cleared: bool
    """Whether the length check or a padding probe has ruled out that length sways the judge."""
    level: float
    other_models: list[str]
    """The models that served the judge for these scores, and not for the audited ones."""
    includes_tune_half: bool = False
    """Whether the judge is now known to be tuned, and the audit did not leave the tune half out."""
    few_questions: int | None = None
    """The number of questions that the audited answers were to, if they were too few to stand for others."""
    uncounted_failures: int = 0
    """How many labelled answers with no score an earlier release left out, if its trust may not survive them."""

    # A gap is a reason why the audit's trust does not hold. It is worded as a clause in which "it" is the audit.

    def history_gaps(self) -> Iterator[str]:
        if self.includes_tune_half:
            yield "it used the labels of the tune half, which the wording was made from"
        if self.failed_probes:
            yield f"the judge has since failed the {self.failed_probes[0]} probe"
        if self.other_models:
            yield f"it did not cover the model that gave these scores, {self.other_models[0]}"

    def method_gaps(self, level: float, judgments: float) -> Iterator[str]:
        """`level` is how sure the verdict must be, and `judgments` how many each answer gets now."""
        if self.level < level:
            yield f"it was only {percent(self.level)} sure of its verdict"
        if round(judgments) < round(self.pooled_judgments):
            yield f"it graded the consensus of {self.pooled_judgments:.0f} judgments per answer, and these have fewer"

    def release_gaps(self) -> Iterator[str]:
        if self.uncounted_failures:
            yield (
                f"an earlier release made it, and left out {count(self.uncounted_failures, 'labelled answer')} "
                "with no score, which may be the hard ones"
            )
