"""Applies a formula, such as a rubric's total, to each judge's scores and each rater's labels.

A part that has no score never counts as zero. It leaves the answer without a score, and gives that score bounds.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import special

from judgeaudit.core.checklist import Checklist
from judgeaudit.core.formatting import count, quoted
from judgeaudit.core.formulas import Extremes, Formula, Part, TotalScore
from judgeaudit.core.judge import RecordedHistory
from judgeaudit.core.ratings import Rating, Ratings
from judgeaudit.core.rubric import Criterion
from judgeaudit.core.scores import ScoreBounds, Scores
from judgeaudit.core.status import ABSTAINED, MISSING, NOT_APPLICABLE
from judgeaudit.evidence.history import History
from judgeaudit.evidence.labels import LabelOrigin, Labels
from judgeaudit.evidence.probe_results import with_exemptions

SEVERAL_RATERS = "several raters"
"""This is the rater of a result whose parts were labelled by different people."""
_KNOWN = ("ok", NOT_APPLICABLE)
_MOST_UNFINISHED = 0.05
"""Raters are taken to label all that a total needs if at most this share of their answers are left without one."""
_BY_CHANCE = 0.01
"""Answers that were left unfinished by chance are taken to be unlike the others at most this often."""
_Key = TypeVar("_Key", bound=Hashable)


def with_results(
    scores: Scores,
    labels: Labels,
    formulas: Sequence[Formula],
    history: Callable[[str, Criterion], History],
    is_complete: Callable[[str, Criterion], bool],
) -> tuple[Scores, Labels]:
    """Return the scores and labels with each formula's results. They replace those on a criterion of the same name."""
    criteria = {each.name: each for each in (*scores.rubric.criteria, *(formula.criterion for formula in formulas))}
    kept = criteria.keys() - {formula.criterion.name for formula in formulas}
    ratings, label_parts = [scores.ratings.where("criterion", kept)], [labels.where("criterion", kept)]
    judges, bounds = {name: scores.judge(name) for name in scores.judge_names}, dict(scores.bounds)
    notes, passed_over = list[str](), set(labels.passed_over)
    for formula in formulas:
        complete = {name for name in judges if all(is_complete(name, each) for each in formula.sources)}
        own = scores_by(formula, scores, complete)
        ratings.append(own.ratings)
        bounds |= own.bounds
        for name, judge in judges.items():
            parts = [history(name, each) for each in formula.sources]
            is_total = isinstance(formula, TotalScore)
            record = _history_of_total(parts, len(scores.versions)) if is_total else parts[0].record()
            judges[name] = judge.with_record(formula.criterion.name, record)
        of_people = _labels_by(formula, labels, scores)
        label_parts.append(of_people.labels)
        notes += of_people.notes
        passed_over |= of_people.passed_over
    return replace(
        scores,
        ratings=Ratings.joined(ratings),
        rubric=scores.rubric.model_copy(update={"criteria": tuple(criteria.values()), "total": None}),
        judges={**scores.judges, **judges},
        bounds=bounds,
        floors={formula.criterion.name: _floors(formula, scores) for formula in formulas},
        trials=tuple(trial.where("criterion", kept) for trial in scores.trials),
        notes=(*scores.notes, *notes),
        asked_rubric_hash=scores.rubric_hash,
        formulas={formula.criterion.name: formula for formula in formulas},
    ), replace(labels.made_of(label_parts), passed_over=frozenset(passed_over))


def _floors(formula: Formula, scores: Scores) -> dict[str, float]:
    ids = scores.items.keys() | scores.records.keys()
    return {item_id: floor for item_id in ids if (floor := formula.floor(scores.checklist(item_id)))}


class _Scores(NamedTuple):
    ratings: Ratings
    bounds: ScoreBounds


def scores_by(formula: Formula, scores: Scores, complete: Set[str]) -> _Scores:
    """Work out each judge's result for each answer, once for each repeat.

    The judges in `complete` have a row for all that they were asked. An answer that one of them was never asked about
    on some criterion gets no row, and is no failure.
    """
    name, sources = formula.criterion.name, {each.name for each in formula.sources}
    ratings = scores.ratings.where("criterion", sources)
    ratings = ratings[np.argsort(ratings.repeat, kind="stable")]
    asked = defaultdict[str, set[str]](set)
    for judge, criterion in set(zip(ratings.source, ratings.criterion, strict=True)):
        asked[judge].add(criterion)
    values, statuses = ratings.value.tolist(), ratings.status.tolist()
    rows, bounds = list[Rating](), dict[tuple[str, str, str], tuple[float, float]]()
    for (judge, item_id), found in sorted(
        _by_part(ratings, list(zip(ratings.source, ratings.id, strict=True))).items()
    ):
        if asked[judge] != sources or (judge in complete and {part.criterion for part in found} != sources):
            continue
        answer = _Answer(formula, scores.checklist(item_id), found, values, statuses)
        results, own_bounds = answer.results_and_bounds()
        if own_bounds:
            bounds[judge, name, item_id] = own_bounds
        rows += (Rating(item_id, name, judge, value, n, "", status) for n, (value, status) in enumerate(results, 1))
    return _Scores(Ratings.from_rows(rows), bounds)


def results_of_one(formula: Formula, checklist: Checklist, ratings: Sequence[Rating]) -> list[tuple[float, str]]:
    """Return a value and a status for each repeat, as `scores_by` does, from one judge's ratings of one answer."""
    sources, found = {each.name for each in formula.sources}, dict[Part, list[int]]()
    ratings = sorted((each for each in ratings if each.criterion in sources), key=lambda each: each.repeat)
    for row, each in enumerate(ratings):
        found.setdefault(Part(each.criterion, each.check), []).append(row)
    values, statuses = [each.value for each in ratings], [each.status for each in ratings]
    return _Answer(formula, checklist, found, values, statuses).results_and_bounds()[0]


def _by_part(ratings: Ratings, keys: Sequence[_Key]) -> dict[_Key, dict[Part, list[int]]]:
    """Return the positions of the rows on each part, for each key."""
    found: defaultdict[_Key, dict[Part, list[int]]] = defaultdict(dict)
    for row, (key, part) in enumerate(zip(keys, map(cache(Part), ratings.criterion, ratings.check), strict=True)):
        found[key].setdefault(part, []).append(row)
    return found


class _Answer:
    """One judge's rows on all the parts of one answer."""

    def __init__(
        self,
        formula: Formula,
        checklist: Checklist,
        found: Mapping[Part, list[int]],
        values: Sequence[float],
        statuses: Sequence[str],
    ) -> None:
        self._formula, self._checklist, self._values = formula, checklist, values
        self._parts = formula.parts(checklist)
        self._known = {part: [row for row in found.get(part, ()) if statuses[row] in _KNOWN] for part in self._parts}
        self._repeats = min(map(len, found.values()))
        self._whole = min(map(len, self._known.values()), default=0)
        lacking = [statuses[row] for part in self._parts for row in found.get(part, ()) if statuses[row] not in _KNOWN]
        lacking += [MISSING for part in self._parts if part not in found]
        self._why_not = min(lacking, key=lambda status: status == ABSTAINED, default=MISSING)

    def results_and_bounds(self) -> tuple[list[tuple[float, str]], tuple[float, float] | None]:
        """Return each repeat's value and status, with the bounds of those that have no value, if there are any."""
        results = list(self.results())
        if all(math.isnan(value) and status != NOT_APPLICABLE for value, status in results):
            low, high = self.bounds()
            if low == high:  # as when a criterion that must pass has failed
                return [(low, "ok")] * len(results), None
            return results, (low, high)
        return results, self.bounds() if any(status not in _KNOWN for _, status in results) else None

    def results(self) -> Iterator[tuple[float, str]]:
        """Yield a value and a status for each repeat. A repeat takes the next score that each part has."""
        for repeat in range(self._repeats):
            if repeat < self._whole:
                chosen = {part: rows[repeat] for part, rows in self._known.items()}
                yield _result(self._formula, self._checklist, chosen, self._values)
            else:
                yield math.nan, self._why_not

    def bounds(self) -> tuple[float, float]:
        """Return the lowest and the highest mean of the repeats that have no result, as far as their parts allow."""

        def at(end: Callable[[Extremes], float], otherwise: float) -> float:
            found = []
            for repeat in range(self._whole, self._repeats):
                values = {
                    part: self._values[rows[repeat]] if repeat < len(rows) else end(self._parts[part])
                    for part, rows in self._known.items()
                }
                found.append(self._formula.value(_applying(values), self._checklist))
            return otherwise if None in found else math.fsum(each or 0 for each in found) / len(found)

        least, most = self._formula.floor(self._checklist), self._formula.criterion.scale.bounds[1]
        return at(lambda ends: ends.worst, least), at(lambda ends: ends.best, most)


def _result(
    formula: Formula, checklist: Checklist, rows: Mapping[Part, int], values: Sequence[float]
) -> tuple[float, str]:
    value = formula.value(_applying({part: values[row] for part, row in rows.items()}), checklist)
    return (math.nan, NOT_APPLICABLE) if value is None else (value, "ok")


def _applying(values: Mapping[Part, float]) -> dict[Part, float]:
    return {part: value for part, value in values.items() if not math.isnan(value)}


class _Labels(NamedTuple):
    labels: Labels
    passed_over: frozenset[str]
    """The answers that have no result since some parts lack labels, where that may not be by chance."""
    notes: list[str]


def _labels_by(formula: Formula, labels: Labels, scores: Scores) -> _Labels:
    """Work out each rater's result for each answer that is labelled on all the parts that bear on it.

    Where a final label overrules any part, the results with that label are final too.
    """
    name = formula.criterion.name
    if isinstance(formula, TotalScore) and (unweighable := sorted(labels.pass_fail.intersection(formula.weights))):
        note = (
            f'The labels on "{unweighable[0]}" are pass or fail, so they give no {name} to set against the judge\'s. '
            "Label that criterion on its own scale."
        )
        return _Labels(labels.made_of([]), frozenset(), [note])
    sources = tuple(each.as_pass_fail if each.name in labels.pass_fail else each for each in formula.sources)
    formula, own = replace(formula, sources=sources), labels.where("criterion", {each.name for each in sources})
    own = own[np.argsort(own.ratings.source, kind="stable")]
    found = _results_of_people(formula, own, scores, _who_may_stop(formula, own.where("id", scores.ids), scores))
    incomplete = sorted((own.ids - found.ids) & scores.ids)
    # The checks that a rater leaves out may be the hard ones, whereas whole criteria are often labelled apart.
    is_telling = not isinstance(formula, TotalScore) or _are_unlike_the_rest(own.ratings, set(incomplete))
    parts = "criteria" if isinstance(formula, TotalScore) else "checks"
    note = (
        f'People gave no score on "{name}" to {count(len(incomplete), "answer")} ({quoted(incomplete)}), since they '
        f"labelled only some of the {parts} that it is made from."
    )
    return _Labels(found, frozenset(incomplete if is_telling else ()), [note] if incomplete else [])


def _are_unlike_the_rest(labels: Ratings, ids: Set[str]) -> bool:
    """Say whether people surely rated these answers higher or lower than the others, on some criterion."""
    if not ids:
        return False
    given = defaultdict[str, defaultdict[str, list[float]]](lambda: defaultdict(list))
    for label in labels[np.isfinite(labels.value)].rows():
        given[label.criterion][label.id].append(label.value)
    for by_id in given.values():
        means = np.array([np.mean(values) for values in by_id.values()])
        among = np.array([item_id in ids for item_id in by_id])
        if among.any() and not among.all() and means.std() > 0:
            error = means.std() * math.sqrt(1 / among.sum() + 1 / (~among).sum())
            if 2 * special.ndtr(-abs(means[among].mean() - means[~among].mean()) / error) < _BY_CHANCE / len(given):
                return True
    return False


def _who_may_stop(formula: Formula, labels: Labels, scores: Scores) -> set[str]:
    """Return the raters who stop only once a total is settled, and `SEVERAL_RATERS` if that holds of them together.

    Where good answers are left unfinished too, counting the failed ones alone would skew the sample.
    """

    def stop_when_settled(own: Labels) -> bool:
        settled = _results_of_raters(formula, own.settled, scores, False, {SEVERAL_RATERS})
        return len(own.ids - settled.ids) <= _MOST_UNFINISHED * len(own.ids)

    if not (isinstance(formula, TotalScore) and formula.must_pass):
        return set()
    sizes = Counter(zip(labels.ratings.source, labels.ratings.id, strict=True))
    needed = {item_id: len(formula.parts(scores.checklist(item_id))) for item_id in labels.ids}
    unfinished = {rater for (rater, item_id), size in sizes.items() if size < needed[item_id]}
    found = {rater for rater in unfinished if stop_when_settled(labels.where("source", {rater}))}
    return found | {SEVERAL_RATERS} if unfinished and stop_when_settled(labels) else found


def _results_of_people(formula: Formula, labels: Labels, scores: Scores, may_stop: Set[str]) -> Labels:
    """Return the first and the final results. From the raters in `may_stop`, labels that settle one need no others."""
    results = partial(_results_of_raters, formula, scores=scores, may_stop=may_stop)
    fit = labels.with_fit_origin
    overruled = fit.where("id", fit[fit.final].ids)
    first, final = results(fit.first, is_final=False), results(overruled.settled, is_final=True)
    first = first.where("id", first.ids - (overruled.ids - final.ids))  # a final label can reopen a settled result
    # These are kept so that the table of exclusions can say why they are left out.
    unfit = results(labels.where("id", labels.ids - first.ids - final.ids).settled, is_final=False)
    return labels.made_of([first, final, unfit])


def _results_of_raters(formula: Formula, labels: Labels, scores: Scores, is_final: bool, may_stop: Set[str]) -> Labels:
    ratings, rows, origins = labels.ratings, list[Rating](), list[LabelOrigin]()
    values = ratings.value.tolist()
    for item_id, found in sorted(_by_part(ratings, ratings.id.tolist()).items()):
        checklist = scores.checklist(item_id)
        parts = formula.parts(checklist)
        own = {part: found[part] for part in parts if part in found}
        if not own or (len(own) < len(parts) and SEVERAL_RATERS not in may_stop):
            continue
        settles = partial(_settles, formula, checklist, values)
        sets = _sets_of_labels(own, labels, may_stop, settles)
        if len(own) < len(parts) and not all(settles(chosen) for _, chosen in sets):
            continue
        for rater, chosen in sets:
            value, status = _result(formula, checklist, chosen, values)
            notes = " ".join(dict.fromkeys(filter(None, ratings.explanation[list(chosen.values())])))
            rows.append(Rating(item_id, formula.criterion.name, rater, value, status=status, explanation=notes))
            origins.append(_joint_origin(frozenset(labels.origins[list(chosen.values())]), is_final))
    return replace(labels, ratings=Ratings.from_rows(rows), origins=np.fromiter(origins, object, len(origins)))


def _settles(formula: Formula, checklist: Checklist, values: Sequence[float], rows: Mapping[Part, int]) -> bool:
    """Say whether these labels give the same result whatever the other parts would get."""
    given = _applying({part: values[row] for part, row in rows.items()})
    worst, best = formula.extremes(given, formula.parts(checklist).keys() - rows.keys(), checklist)
    return worst == best


def _sets_of_labels(
    found: Mapping[Part, list[int]], labels: Labels, may_stop: Set[str], settles: Callable[[Mapping[Part, int]], bool]
) -> list[tuple[str, dict[Part, int]]]:
    """Return each rater's labels on all the parts or, if nobody labelled them all, the first label on each.

    A final label stands for every rater. Those in `may_stop` need only the labels that settle the result.
    """
    raters, final = labels.ratings.source, labels.final
    shared = {part: rows[0] for part, rows in found.items() if final[rows[0]]}
    by_rater = defaultdict[str, dict[Part, int]](lambda: dict(shared))
    for part, rows in found.items():
        for row in () if part in shared else rows:
            by_rater[raters[row]][part] = row
    whole = [
        (rater, rows)
        for rater, rows in by_rater.items()
        if len(rows) == len(found) or (rater in may_stop and settles(rows))
    ]
    first = {part: rows[0] for part, rows in found.items()}
    return whole or [(SEVERAL_RATERS if by_rater else raters[min(first.values())], first)]


@cache
def _joint_origin(origins: frozenset[LabelOrigin], is_final: bool) -> LabelOrigin:
    """Return the origin of a result, which has every fault of the labels that it is made from."""
    return LabelOrigin(
        blind=all(each.blind for each in origins),
        other_wording=any(each.other_question or each.other_wording for each in origins),
        other_answer=any(each.other_answer for each in origins),
        routed=any(each.routed for each in origins),
        second=any(each.second for each in origins),
        lowest=any(each.lowest for each in origins),
        final=is_final,
    )


def _history_of_total(parts: Sequence[History], versions: int) -> RecordedHistory:
    """Return the history of a judge's total, which has every fault of its parts.

    A new wording of any part is a new try of the total. One version may reword several, so `versions` limits the count.
    """

    def tries(of_parts: list[int]) -> int:
        return min(1 + sum(each - 1 for each in of_parts), max(*of_parts, versions))

    records = [part.record() for part in parts]
    probes = [probe for part in parts for probe in with_exemptions(part.biases.probes, part.criterion)]
    # A part that is exempt from a probe neither passes nor fails it for the total.
    counted = [RecordedHistory(probes=(probe,)) for probe in probes if not probe.exempt]
    gravest = (
        RecordedHistory.combined([each for each in counted if each.probes[0].probe == name]).probes[0]
        for name in sorted({each.probes[0].probe for each in counted})
    )
    made_on_all = {name for name, times in Counter(probe.probe for probe in probes).items() if times == len(parts)}
    return replace(
        RecordedHistory.combined(records),
        probes=tuple(probe for probe in gravest if probe.status != "clear" or probe.probe in made_on_all),
        questions=frozenset(),
        test_use=tries([part.test_use for part in parts]),
        wordings=tries([part.use for part in parts]),
    )
