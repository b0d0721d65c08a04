"""Finds the answers whose labels bear on a comparison with a baseline, and the units in which they are drawn."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Set
from dataclasses import dataclass
from itertools import zip_longest

from judgeaudit.advice import Command, Option
from judgeaudit.core.scores import Scores
from judgeaudit.core.sheet import ForComparison, SheetKey, opaque_name
from judgeaudit.errors import InputError
from judgeaudit.evidence.catalog import cases_by_system, systems_of_pairs
from judgeaudit.evidence.comparison_draws import identical_in, stands_for
from judgeaudit.evidence.evidence import Evidence
from judgeaudit.labelling.draw import shuffled


@dataclass(frozen=True)
class ComparisonDraw:
    units: dict[str, list[str]]
    """The ids that are left to ask about in each unit, by its name."""
    record: ForComparison
    """What each row's key says of the draw."""


def draw_for_comparison(
    evidence: Evidence, baseline: str, unpaired: bool, askable: Set[str], in_file: Mapping[str, SheetKey], seed: int
) -> ComparisonDraw:
    """Sort the `askable` ids into units. `in_file` holds the keys of the rows that the labels file has already."""
    scores = evidence.scores
    if any(criterion.scale.paired for criterion in scores.rubric.criteria):
        draw = _pairs(evidence, baseline, askable)
    elif unpaired:
        draw = _turns(scores, askable, seed)
    else:
        draw = _cases(evidence, askable, in_file, seed)
    if not draw.units:
        raise InputError(
            "No answer is left whose label could tell the systems apart: in every case, their answers are identical or "
            f"labelled already. Run {Command('compare')} with any labels that you have as {Option('human')}."
        )
    return draw


def _pairs(evidence: Evidence, baseline: str, askable: Set[str]) -> ComparisonDraw:
    sides = zip(evidence.catalog.ids, *systems_of_pairs(evidence.catalog), strict=True)
    ids = {each for each, first, second in sides if first and second and (first == baseline) != (second == baseline)}
    record = ForComparison("pair", (), is_partial=not ids >= set(evidence.scores.ratings.id))
    return ComparisonDraw({each: [each] for each in ids & askable}, record)


def _turns(scores: Scores, askable: Set[str], seed: int) -> ComparisonDraw:
    by_system = defaultdict[str, list[str]](list)
    for each in shuffled(askable, seed, "turns"):
        if system := scores.items[each].system:
            by_system[system].append(each)
    turns = (list(filter(None, turn)) for turn in zip_longest(*by_system.values()))
    return ComparisonDraw({min(turn): turn for turn in turns}, ForComparison("turn", (), is_partial=False))


def _cases(evidence: Evidence, askable: Set[str], in_file: Mapping[str, SheetKey], seed: int) -> ComparisonDraw:
    """Draw from the cases that have two different answers. Which system is the baseline makes no difference."""
    scores, scored = evidence.scores, set(evidence.scores.ratings.id)
    same_as = {each: tuple(same) for same in identical_in(scores, sorted(scored)) for each in same}
    cases, systems = defaultdict[str, set[tuple[str, ...]]](set), set[str]()
    for system, positions in cases_by_system(evidence.catalog).items():
        for case, position in positions.items():
            if (item_id := evidence.catalog.ids[position]) in scored:
                cases[case].add(same_as.get(item_id, (item_id,)))
                systems.add(opaque_name(system))

    def to_ask(same: Collection[str]) -> list[str]:
        """Return one of some identical answers at random, unless the file has a row that stands for them all."""
        asked = [each for each in same if each in in_file and each in askable]
        covered = {other for each in asked for other in stands_for(in_file[each], list(same), scores)}
        return asked + shuffled(askable & set(same) - covered, seed, "identical")[:1]

    differing = {case: answers for case, answers in cases.items() if len(answers) > 1}
    units = {case: [each for same in answers for each in to_ask(same)] for case, answers in differing.items()}
    is_partial = sum(map(len, differing.values())) < len(scored)
    record = ForComparison("case", tuple(sorted(systems)), is_partial)
    return ComparisonDraw({case: ids for case, ids in units.items() if ids}, record)
