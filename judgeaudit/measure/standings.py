"""Measures the systems that a pairwise judge compared, as rows of a table with the best first."""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from judgeaudit.advice import Command, NextStep, Option
from judgeaudit.audit.checks.agreement import FIRST_LABELS
from judgeaudit.audit.correcting import few_questions, other_way
from judgeaudit.audit.verdict import Finding
from judgeaudit.core.formatting import count
from judgeaudit.evidence.panel import Panel
from judgeaudit.measure.correction import Correction, Reading, kinds_of, unevenly_labelled
from judgeaudit.measure.doubts import alternatives, objections, unscored_doubt
from judgeaudit.measure.league import League, leagues_of, slot_leads
from judgeaudit.measure.limits import Limit
from judgeaudit.measure.narrowing import narrowed
from judgeaudit.measure.result import Outcome, SliceScore, Standing, SystemScore
from judgeaudit.measure.verdict import Measured, Source, among, is_lost
from judgeaudit.stats.bradley_terry import Table
from judgeaudit.stats.estimate import Bools, Estimate

_SHARE_FOR_A = Reading("win_chance", np.asarray)
_UNCORRECTED = Estimate.undefined("there are no labels that can correct it")
_UNSCORED = Estimate.undefined("none of its pairs has a score")


def standings(panel: Panel, with_all_labels: Callable[[], Panel]) -> tuple[list[Measured], list[str]]:
    """Return a row for each system, and notes on what was left out.

    `with_all_labels` gives the panel with the labels too that can't correct a score, but may tell against the judge.
    """
    leagues, notes = leagues_of(Correction(panel, _SHARE_FOR_A))
    rows: list[Measured] = []
    for number, league in enumerate(leagues, start=1):
        tables = _Tables(league, panel, with_all_labels)
        rows += (_Row(tables, number, place) for place in range(len(league.systems)))
        notes += tables.slice_notes()
    return rows, list(dict.fromkeys(notes))


class _Tables:
    """One league's tables: the judge's, people's, and those that other readings of the labels give."""

    def __init__(self, league: League, panel: Panel, with_all_labels: Callable[[], Panel]) -> None:
        self.league, self._with_all_labels = league, with_all_labels
        self.panel = own = panel if (league.pairs == panel.judgments.present).all() else panel.only(league.pairs)
        self.doubts = objections(own, list)
        # The statistics weight the labels by the systems themselves.
        uneven = {} if self.doubts else unevenly_labelled(own)
        kinds = kinds_of(kind for field, kind in uneven.items() if field not in ("system_a", "system_b"))
        self.correction = correction = Correction(own, _SHARE_FOR_A, kinds=kinds)
        others = [] if self.doubts else list(alternatives(correction, self.with_all_labels))
        self.doubts += [each.doubt for each in others if each.correction is None]
        self.confidence = usual = own.settings.confidence
        if own.is_sequential:
            self.confidence = usual.for_many_looks(own.counts.labelled)
        self.judges_confidence = self.confidence if own.settings.sequential else usual
        self.judge = league.by_judge(correction, self.judges_confidence)
        self.corrected = None if self.doubts else league.corrected(correction, self.confidence)
        self.alternatives = [
            (each.doubt, league.corrected(each.correction, self.confidence))
            for each in others
            if each.correction and self.corrected
        ]
        self.ranked = self.corrected or self.judge
        self.beaten = self.ranked.best_beaten([table for _, table in self.alternatives])
        self.is_open = ~own.scored & league.judged
        self.pairs, self.scored, self.labelled, self.unscored = map(
            league.count_for_each, (league.judged, own.scored, own.has_label, self.is_open)
        )
        self.order = sorted(self.ranked.order, key=lambda system: not (self.corrected or self.scored[system]))

    def with_all_labels(self) -> Panel:
        return self._with_all_labels().only(self.league.pairs)

    @cached_property
    def in_one_order(self) -> int:
        return int(np.count_nonzero(slot_leads(self.correction)[self.league.judged]))

    @cached_property
    def judge_at_worst(self) -> Table:
        return self.league.by_judge_at_worst(self.correction, self.judges_confidence)

    @cached_property
    def overruled(self) -> Table:
        """The judge's table, in which any label at all overrules it on its own pair."""
        labels = self.correction.of(self.with_all_labels()).human
        return self.league.by_judge_at_worst(self.correction, self.judges_confidence, labels)

    @cached_property
    def with_more_labels(self) -> tuple[int, Table]:
        """As many labels again, and the table that they would likely give."""
        more = self.correction.drawable[: max(FIRST_LABELS, self.panel.counts.labelled)]
        return len(more), self.league.corrected(self.correction, self.confidence, self.correction.likely_labels(more))

    @cached_property
    def warnings(self) -> list[str]:
        found = few_questions(self.panel)
        if self.league.systems == ["A", "B"] and not any(self.panel.catalog.field("system_a")):
            found.append(
                "The pairs name no systems, so A wrote every first answer and B every second. If that is not so, give "
                f'{Option("items")} with the columns "system_a" and "system_b".'
            )
        if not self.corrected:
            found.append("With no labels to correct it, this table can't rule out that the judge favours a system.")
            found += [self.slot_doubt.text] * bool(self.in_one_order)
        return found

    @property
    def slot_doubt(self) -> Finding:
        text = (
            f"The judge saw {count(self.in_one_order, 'pair')} in one order only, so a liking for the first or the "
            "second slot may have moved these scores."
        )
        step = NextStep("Run ", Command("score"), " on the pairs, which judges each in both orders.")
        step = step.then("Or have a sheet from ", Command("sample", n=FIRST_LABELS), " labelled.")
        return Finding("withholds", "one_order", text, step)

    @cached_property
    def _parts(self) -> dict[tuple[str, str], League | None]:
        split, fields = self.panel.catalog.split, self.panel.settings.by
        kinds = ((field, value, own) for field in fields for value, own in split(field, self.league.judged).items())
        return {(field, value): self.league.within(own) for field, value, own in kinds}

    def slice_notes(self) -> list[str]:
        name, unlinked = self.panel.criterion.name, [key for key, part in self._parts.items() if part is None]
        return [
            f'On "{name}", {count(sum(each == field for each, _ in unlinked), "value")} of "{field}" can have no '
            "slice, since not all the systems meet there."
            for field in dict(unlinked)
        ]

    @cached_property
    def slices(self) -> list[list[SliceScore]]:
        """Each system's slices."""
        found: list[list[SliceScore]] = [[] for _ in self.league.systems]
        for (field, value), part in self._parts.items():
            if part is None:
                continue
            pairs, scored, labelled = map(part.count_for_each, (part.judged, self.panel.scored, self.panel.has_label))
            judge = part.by_judge(self.correction, self.judges_confidence)
            corrected = part.corrected(self.correction, self.confidence) if self.corrected and any(labelled) else None
            for system, own in enumerate(found):
                own.append(
                    SliceScore(
                        field=field,
                        value=value,
                        answers=pairs[system],
                        labelled=labelled[system],
                        judge=_of(judge.estimates[system], scored[system]) if scored[system] else _UNSCORED,
                        corrected=_of(corrected.estimates[system], labelled[system]) if corrected else _UNCORRECTED,
                    )
                )
        return found


def _of(estimate: Estimate, pairs: int) -> Estimate:
    """Count a system's own pairs as those that its figure rests on."""
    return estimate.model_copy(update={"n": pairs})


class _Row(Measured):
    def __init__(self, tables: _Tables, league: int, place: int) -> None:
        self.tables, self.confidence, self.doubts = tables, tables.confidence, tables.doubts
        names, order = tables.league.systems, tables.order
        self.system = system = order[place]
        beaten, scored, labelled = tables.beaten[system], tables.scored[system], tables.labelled[system]
        corrected, narrowing, warnings = self.figure("labels"), None, tables.warnings
        if tables.corrected:
            more, then = tables.with_more_labels
            narrowing = narrowed(corrected, [(more, then.estimates[system])], int(tables.league.judged.sum()))
            warnings = warnings + ["None of its pairs has a label, so its score is all but unknown."] * (not labelled)
        self.row = SystemScore(
            system=names[system],
            criterion=tables.panel.criterion.name,
            quantity="win_chance",
            judge=_of(tables.judge.estimates[system], scored) if scored else _UNSCORED,
            corrected=corrected,
            answers=tables.pairs[system],
            labelled=labelled,
            unscored=tables.unscored[system],
            warnings=warnings,
            narrowing=narrowing,
            slices=tables.slices[system],
            standing=Standing(
                league=league,
                place=place + 1,
                beats=None if beaten is None else names[beaten],
                beats_next=beaten == order[place + 1] if place + 1 < len(order) else None,
            ),
        )

    def figure(self, source: Source, tests: int = 1) -> Estimate:
        def read(table: Table) -> Estimate:
            if tests == 1:
                return table.estimates[self.system]
            return table.estimate(self.system, among(table.confidence, tests))

        if source == "judge":
            return read(self.tables.judge_at_worst)
        if self.tables.corrected is None:
            return _UNCORRECTED
        found = read(self.tables.corrected)
        for _, table in self.tables.alternatives:
            found = found.hull(read(table)).model_copy(update={"method": found.method})
        return _of(found, self.tables.labelled[self.system])

    def labels_contradict_judge(self, limit: Limit, outcome: Outcome) -> bool:
        """Any label overrules the judge on its own pair, and random ones show how it errs on the rest."""
        if limit.outcome(self.tables.overruled.estimates[self.system]) != outcome:
            return True
        corrected, judged = self.row.corrected, self.row.judge.point
        is_shown_to_err = corrected.above(judged) or corrected.below(judged)
        ends = (corrected.lower, corrected.upper) if is_shown_to_err else (corrected.point,)
        return any(is_lost(self.figure("judge"), end - judged, limit, outcome) for end in ends)

    def in_the_way(self, limit: Limit | None, source: Source) -> list[Finding]:
        tables = self.tables
        if source == "judge" and tables.in_one_order:
            return [tables.slot_doubt]
        if source == "labels" and limit and tables.corrected and (against := list(self._against(limit))):
            return against
        if not self.row.unscored:
            return []
        figure, is_open = self.figure(source), self._own_pairs & tables.is_open
        if source == "labels":
            draw = tables.correction.draw
            is_open &= ~np.isin(draw.strata, draw.strata[draw.labelled & self._own_pairs])
        if is_open.sum() / self.row.answers > (figure.upper - figure.lower) / 4:
            return [unscored_doubt(tables.correction, tables.is_open, int(tables.is_open.sum()))]
        return []

    @property
    def _own_pairs(self) -> Bools:
        league = self.tables.league
        return np.asarray(league.pairs & ((league.a == self.system) | (league.b == self.system)))

    def _against(self, limit: Limit) -> Iterator[Finding]:
        """Yield the doubts about the labels that cost this system its verdict."""
        if (outcome := limit.outcome(self.tables.ranked.estimates[self.system])) != "inconclusive":
            readings = self.tables.alternatives
            yield from {
                doubt.code: doubt for doubt, table in readings if limit.outcome(table.estimates[self.system]) != outcome
            }.values()

    def first_labels(self) -> NextStep:
        panel = self.tables.panel
        # A pair's label counts for two systems.
        n = min(FIRST_LABELS * len(self.tables.league.systems) // 2, panel.counts.items)
        given = "give that alone" if panel.has_label.any() or panel.labels_left_out else "give it"
        sample = Command("sample", n=n, where=panel.settings.where or None)
        step = NextStep(
            "Draw a blind sheet with ", sample, f", have it labelled, and {given} as ", Option("human"), "."
        )
        return step.then(other_way(self.doubts[0]))

    def step_to_narrow(self, limit: Limit | None, source: Source) -> NextStep:
        if source == "labels" and (more := self.row.narrowing) and more.buy == "labels":
            sample = Command("sample", n=more.count, where=self.tables.panel.settings.where or None)
            return NextStep(
                "Draw more pairs with ", sample, ", given these inputs, and add that sheet as ", Option("human"), "."
            )
        if limit is None:
            return NextStep()
        return NextStep("Run ", Command("score"), " on more pairs", ", and label them." if source == "labels" else ".")
