"""Holds people's labels, each with its origin, and what is known of how they were drawn."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from judgeaudit.core.question import Question
from judgeaudit.core.ratings import UNNAMED_JUDGE, UNNAMED_RATER, Ratings
from judgeaudit.core.rubric import Rubric
from judgeaudit.core.scores import Scores
from judgeaudit.evidence.designs import Design, Random
from judgeaudit.evidence.eligibility import Exclusion
from judgeaudit.stats.estimate import Bools, Ints


@dataclass(frozen=True, kw_only=True)
class LabelOrigin:
    """How one label came about. The defaults are what is assumed of a label with no recorded history."""

    question: Question | None = None
    blind: bool = True
    """The rater had not seen the judge's score."""
    other_question: bool = False
    """The judge was asked something else."""
    other_wording: bool = False
    """The check that the label is about has been reworded since, or so has a part that it is worked out from."""
    other_answer: bool = False
    """The label may be of another text than the one that was scored."""
    routed: bool = False
    """The answer was sent to people as a hard case: a judge left it undecided, or raters differed on it."""
    final: bool = False
    """The label overrules the other labels on its answer."""
    second: bool = False
    """The label is from a sheet of disputes with the judge, and counts only beside a first label."""
    lowest: bool = False
    """The answer was sent to people as one that a judge likes least, which the rater may well have known."""

    @property
    def exclusion(self) -> Exclusion | None:
        """The reason why the label can grade no judge of these scores, if its origin gives one."""
        if not self.blind:
            return Exclusion.NOT_BLIND
        if self.other_question or self.other_wording:
            return Exclusion.OTHER_QUESTION
        return Exclusion.OTHER_ANSWER if self.other_answer else None


class LabelHistory(NamedTuple):
    """What is known of some labels, without their values. `Labels` describes the last four fields."""

    questions: list[str]
    """What the raters were asked. If some were not asked the judge's question, only their questions are listed."""
    in_doubt: dict[Exclusion, list[str]]
    """For each reason, the ids of the answers that have a label of unfit origin."""
    all_in_doubt: bool
    reversing_options: str | None
    filters: frozenset[str]
    passed_over: frozenset[str]
    remedy: str


class Outgrown(NamedTuple):
    """The ids whose labels wait until the answers that came after their draw have their share of labels."""

    in_all: frozenset[str] = frozenset()
    in_each_system: frozenset[str] = frozenset()
    """These wait where each system is measured by its own labels, so that a new system makes no difference."""


@dataclass(frozen=True)
class Labels:
    """People's labels, eligible or not. `Evidence` hands out those that may serve a purpose."""

    ratings: Ratings
    """The labels themselves. A rater's note is the rating's explanation."""
    origins: NDArray[Any]
    """A `LabelOrigin` for each rating."""
    design: Design = field(default_factory=Random)
    pass_fail: frozenset[str] = frozenset()
    """The numeric criteria that were labelled with pass and fail, which are held as 1 and 0."""
    filters: frozenset[str] = frozenset()
    """The fields by which the answers were filtered when their sheets were drawn."""
    passed_over: frozenset[str] = frozenset()
    """The ids that were left blank on a sheet, though later rows were labelled."""
    reversing_options: Mapping[str, str] = field(default_factory=dict)
    """By criterion, the option that would reverse the meaning of its labels, already worded for the caller."""
    same_question: bool = False
    """The user says that every wording asks what the raters were asked."""
    sequential: bool = False
    """Labelling stopped as soon as the result was clear."""
    remedy: str = ""
    """What to do if a platform's labels were blind and drawn at random, although they are assumed not to be."""
    outgrown: Outgrown = field(default_factory=Outgrown)

    @classmethod
    def of(cls, ratings: Ratings, design: Design | None = None) -> Self:
        """Return labels of which nothing is known but their design."""
        return cls(ratings, np.full(len(ratings), LabelOrigin(), object), design or Random())

    @classmethod
    def none(cls) -> Self:
        return cls.of(Ratings.from_rows([]))

    @classmethod
    def joined(cls, parts: Sequence[Self], design: Design, rubric: Rubric) -> Self:
        """Join several sets of labels. If one has pass and fail on a criterion, the others' numbers become those."""
        pass_fail = frozenset[str]().union(*(part.pass_fail for part in parts))
        ratings = [part.ratings for part in parts]
        for criterion in (each for each in rubric.criteria if each.name in pass_fail):
            ratings = [
                own if criterion.name in part.pass_fail else own.as_pass_fail(criterion)
                for own, part in zip(ratings, parts, strict=True)
            ]
        origins = np.concatenate([np.empty(0, object), *(part.origins for part in parts)])
        filters = frozenset[str]().union(*(part.filters for part in parts))
        passed_over = frozenset[str]().union(*(part.passed_over for part in parts))
        sequential = any(part.sequential for part in parts)
        return cls(
            Ratings.joined(ratings),
            origins,
            design=design,
            pass_fail=pass_fail,
            filters=filters,
            passed_over=passed_over,
            sequential=sequential,
        )

    def about(self, other: Scores) -> Self:
        """Return these labels with their origins checked again, for another judge than the one they were read for."""
        judges = [other.judge(name) for name in other.judge_names]
        parts = [
            self.where("criterion", {name}).against_questions(
                {each for own in judges for each in own.recorded(name).questions}
            )
            for name in dict.fromkeys(self.ratings.criterion)
        ]
        labels, names = self.made_of(parts), telling_names(other.judge_names)
        origins = (
            replace(origin, blind=False) if rater.casefold() in names else origin
            for origin, rater in zip(labels.origins, labels.ratings.source, strict=True)
        )
        return replace(labels, origins=np.fromiter(origins, object, len(labels)))

    def made_of(self, parts: Sequence[Self]) -> Self:
        """Join parts of these labels again, keeping what is known of them as a whole."""
        origins = np.concatenate([np.empty(0, object), *(part.origins for part in parts)])
        return replace(self, ratings=Ratings.joined([part.ratings for part in parts]), origins=origins)

    def __len__(self) -> int:
        return len(self.ratings)

    @property
    def ids(self) -> set[str]:
        return set(self.ratings.id)

    def __getitem__(self, rows: Bools | Ints) -> Self:
        return replace(self, ratings=self.ratings[rows], origins=self.origins[rows])

    def where(self, column: str, kept: Set[str]) -> Self:
        return self[self.ratings.has(column, kept)]

    def against_questions(self, asked: Set[Question]) -> Self:
        """Return the labels with `other_question` worked out again, for a judge that was asked these questions."""

        def revised(origin: LabelOrigin) -> LabelOrigin:
            own = None if self.same_question else origin.question
            return replace(origin, other_question=own is not None and not all(map(own.is_same_as, asked)))

        revisions = {origin: revised(origin) for origin in self._different_origins}
        if all(before == after for before, after in revisions.items()):
            return self
        return replace(self, origins=np.fromiter(map(revisions.get, self.origins), object, len(self)))

    @cached_property
    def _different_origins(self) -> set[LabelOrigin]:
        # Most labels share one of a few objects, which are far quicker to tell apart than to hash.
        return set(dict(zip(map(id, self.origins), self.origins, strict=True)).values())

    @cached_property
    def has_unfit_origin(self) -> Bools:
        """Marks the labels that were not blind, or are of another question or another answer."""
        return np.fromiter((origin.exclusion is not None for origin in self.origins), bool, len(self))

    def with_origin(self, exclusion: Exclusion) -> Bools:
        return np.fromiter((origin.exclusion is exclusion for origin in self.origins), bool, len(self))

    @cached_property
    def routed(self) -> Bools:
        return np.fromiter((origin.routed for origin in self.origins), bool, len(self))

    @cached_property
    def final(self) -> Bools:
        return np.fromiter((origin.final for origin in self.origins), bool, len(self))

    @cached_property
    def second(self) -> Bools:
        return np.fromiter((origin.second for origin in self.origins), bool, len(self))

    @cached_property
    def lowest(self) -> Bools:
        return np.fromiter((origin.lowest for origin in self.origins), bool, len(self))

    @property
    def with_lowest_followed(self) -> Self:
        """The labels, with each final or second one marked as `lowest` where all its answer's first labels are."""
        if not self.lowest.any():
            return self
        later = (self.final | self.second) & ~self.lowest
        follows = later & self._share_an_answer_with(self.lowest) & ~self._share_an_answer_with(~self.lowest & ~later)
        origins = self.origins.copy()
        origins[follows] = [replace(origin, lowest=True, routed=False) for origin in origins[follows]]
        return replace(self, origins=origins)

    def _share_an_answer_with(self, others: Bools) -> Bools:
        answers = self.ratings.subjects
        theirs = set(compress(answers, others))
        return np.fromiter(map(theirs.__contains__, answers), bool, len(self))

    @property
    def settled(self) -> Self:
        """The labels without those that a final label overrules.

        A final label takes their place, and a second label joins them, so each counts as drawn at random if they were.
        """
        if not (later := self.final | self.second).any():
            return self
        was_drawn = later & self._share_an_answer_with(~self.routed)
        origins = self.origins.copy()
        origins[was_drawn] = [replace(origin, routed=False) for origin in origins[was_drawn]]
        return replace(self, origins=origins)[self.final | ~self._share_an_answer_with(self.final)]

    @property
    def first(self) -> Self:
        """The raters' first labels, without the final labels that overrule any of them."""
        return self[~(self.final & self._share_an_answer_with(~self.final))]

    @property
    def with_fit_origin(self) -> Self:
        """The labels whose origin is fit. A judge's history may exclude more of them, as `eligibility.py` decides."""
        return self[~self.has_unfit_origin]

    @property
    def of_this_text(self) -> Self:
        """The labels that are of the question and the answer that were scored, blind or not."""
        is_other = (each.other_question or each.other_wording or each.other_answer for each in self.origins)
        return self[~np.fromiter(is_other, bool, len(self))]

    def excluded_by_origin(self) -> dict[Exclusion, list[str]]:
        """Return, for each reason, the ids of the answers that have a label of unfit origin."""
        found: dict[Exclusion, set[str]] = {}
        unfit = self.has_unfit_origin
        for item_id, origin in zip(self.ratings.id[unfit], self.origins[unfit], strict=True):
            found.setdefault(origin.exclusion, set()).add(item_id)
        return {exclusion: sorted(found[exclusion]) for exclusion in Exclusion if exclusion in found}

    def history(self, criterion: str) -> LabelHistory:
        origins = self._different_origins
        in_question = [origin for origin in origins if origin.other_question] or origins
        return LabelHistory(
            questions=sorted({origin.question.start for origin in in_question if origin.question}),
            in_doubt=self.excluded_by_origin(),
            all_in_doubt=bool(len(self) and self.has_unfit_origin.all()),
            reversing_options=self.reversing_options.get(criterion),
            filters=self.filters,
            passed_over=self.passed_over,
            remedy=self.remedy,
        )


def telling_names(judges: Iterable[str]) -> set[str]:
    """Return the judges' names that show a rater to be that judge. A short one, such as "1", may match by chance."""
    return {name.casefold() for name in judges if len(name) > 2} - {UNNAMED_JUDGE, UNNAMED_RATER}
