"""Refuses to load a judge unless a saved audit trusts that very judge on every criterion, and says what differs."""

import json
import math
from collections.abc import Iterator
from typing import NamedTuple

from judgeaudit.advice import Command, Option
from judgeaudit.core.formatting import listed
from judgeaudit.core.judge import DERIVED_PROVIDER, RecordedHistory, rubric_hash
from judgeaudit.core.rubric import TOTAL, Criterion, Rubric
from judgeaudit.errors import InputError
from judgeaudit.grading.calibration import Calibration, judgments_of
from judgeaudit.inputs.saved_audit import AuditedCriterion, AuditedJudge, AuditedProvenance, SavedAudit, finding_of
from judgeaudit.judging.plan import Plan
from judgeaudit.outputs.text import printable
from judgeaudit.stats.estimate import Confidence
from judgeaudit.store.provenance import hashes_of
from judgeaudit.store.records import Setup, asked_as

_VERDICTS = {"distrust": "do not trust", "inconclusive": "not enough evidence"}
_EXEMPTED = "The rubric exempts"
_AUDIT_AGAIN = "Undo that, or audit again."


class Trusted(NamedTuple):
    """What the audited judge was like, in the ways that no hash covers."""

    item_first: frozenset[str]
    served_models: frozenset[str]
    by_consensus: bool
    """Whether the trust is in the repeats together, and not in each of them."""


def require_trust(saved: SavedAudit, plan: Plan, name: str, calibration: Calibration | None, source: str) -> Trusted:
    """Raise InputError unless the audit trusts this judge. `source` is what the message calls the audit."""
    hashes = (calibration.hash, calibration.hash) if calibration else None
    matches = saved.judges_with(hashes) if calibration else [each for each in saved.judges if _is_of(each, plan)]
    if not matches:
        why = _why_not_the_recipes(saved) if calibration else _why_not_this_judge(saved, plan, name)
        raise InputError(printable(f"{source} is not an audit of this judge. {why}"))
    # One judge may have been audited under two names, on different answers. A fault under either counts.
    gaps = {each.judge: list(_gaps(saved, each, plan, calibration)) for each in matches}
    distrusted = [each for each in matches if any(own.verdict == "distrust" for own in each.criteria)]
    match = distrusted[0] if distrusted else min(matches, key=lambda each: len(gaps[each.judge]))
    if found := list(dict.fromkeys(gaps[match.judge])):
        raise InputError(printable("\n".join([f'{source} does not vouch for "{match.judge}".', *found])))
    assert match.provenance
    by_consensus = saved.method.judgments == "consensus" or calibration is not None
    return Trusted(frozenset(match.provenance.item_first), frozenset(match.provenance.served_models), by_consensus)


def _is_of(judge: AuditedJudge, plan: Plan) -> bool:
    """Tell whether the audited judge is this one. Criteria that are asked apart may have changed their order."""
    rubrics, places = [plan.rubric], {each.criterion: place for place, each in enumerate(judge.criteria)}
    if not plan.rubric.together:
        criteria = sorted(plan.rubric.criteria, key=lambda each: places.get(each.name, len(places)))
        rubrics.append(plan.rubric.model_copy(update={"criteria": tuple(criteria)}))
    return any(judge.provenance and judge.provenance.hashes == hashes_of(plan.setup, each) for each in rubrics)


def _is_derived(judge: AuditedJudge) -> bool:
    return judge.provenance is not None and judge.provenance.provider == DERIVED_PROVIDER


def _why_not_the_recipes(saved: SavedAudit) -> str:
    remedy = f"Audit the table that {Command('calibrate', out='calibrated.csv')} writes when it saves this recipe."
    if any(map(_is_derived, saved.judges)):
        return f"It audited the scores of another recipe, or of answers unlike this recipe's. {remedy}"
    return f"It audited scores that no recipe had changed. {remedy} Or leave {Option('recipe')} out."


def _why_not_this_judge(saved: SavedAudit, plan: Plan, name: str) -> str:
    audited = {each.judge: each.provenance for each in saved.judges if each.provenance and not _is_derived(each)}
    if not audited and (derived := next(filter(_is_derived, saved.judges), None)):
        return f'It audited "{derived.judge}", whose scores were calibrated. Give that recipe as {Option("recipe")}.'
    if not audited:
        return (
            "Its scores do not record which model and prompt gave them. Score the labelled answers with this judge, "
            "and audit that run file."
        )
    differences = {judge: list(_differences(made, plan)) for judge, made in audited.items()}
    nearest = min(audited, key=lambda judge: (judge != name, len(differences[judge])))
    return (
        f'It audited "{nearest}". {" ".join(differences[nearest])} '
        "Load the judge as it was audited, or score and audit it as it is now."
    )


def _differences(audited: AuditedProvenance, plan: Plan) -> Iterator[str]:
    setup, rubric = plan.setup, plan.rubric
    judge_hash, prompt_hash = hashes_of(setup, rubric)
    if audited.judge_hash != judge_hash:
        yield from _differences_in_setup(audited, setup)
    if audited.prompt_hash == hashes_of(setup, asked_as(rubric, together=not rubric.together))[1]:
        yield f"It was asked with {Option('together', not rubric.together)}."
    elif audited.prompt_hash != prompt_hash:
        yield (
            "The rubric's wording differs: its criteria, or their questions, scales, levels, guidance, examples, "
            "instructions or template."
        )


def _differences_in_setup(audited: AuditedProvenance, setup: Setup) -> list[str]:
    if (audited.provider, audited.model) != (setup.provider, setup.model):
        then, now = (":".join(filter(None, (each.provider, each.model))) for each in (audited, setup))
        return [f"The model was {then}, and is now {now}."]
    settings = {
        "temperature": (audited.temperature, setup.settings.get("temperature")),
        "max_tokens": (audited.max_tokens, setup.settings.get("max_tokens")),
        "params": (audited.params or None, setup.params or None),
    }
    found = [
        f"{Option(name)} was {_shown(then)}, and is now {_shown(now)}."
        for name, (then, now) in settings.items()
        if _shown(then) != _shown(now)
    ]
    if audited.judge_hash == setup.model_copy(update={"probabilities": not setup.probabilities}).hash()[:12]:
        found.append(f"It was asked with {Option('probabilities', not setup.probabilities)}.")
    if found:
        return found
    if setup.reads_whole_item:
        return ["The function has changed: its code, its module's, or a value that it reads."]
    if setup.provider == "mock":
        return ["The mock's faults differ."]
    return [f"Its calls went to another server than {setup.address}. Check {Option('base_url')}."]


def _shown(setting: object) -> str:
    return "not given" if setting is None else json.dumps(setting, sort_keys=True)


def _gaps(saved: SavedAudit, judge: AuditedJudge, plan: Plan, calibration: Calibration | None) -> Iterator[str]:
    """Yield a line for each reason why the audit of this judge does not vouch for it as it is loaded."""
    rubric, method = calibration.rubric if calibration else plan.rubric, saved.method
    if method.where:
        only = listed([f"{name} is {' or '.join(values)}" for name, values in method.where.items()])
        yield f"It covered only answers whose {only}, and a loaded judge grades any. Audit without {Option('where')}."
    if method.split == "tune":
        yield f"It covered only the tune half. Audit with {Option('split', 'test')}."
    audited = {each.criterion: each for each in judge.criteria}
    for criterion, as_written in zip(_with_total(rubric), _with_total(plan.rubric, rubric), strict=True):
        if (own := audited.get(criterion.name)) is None:
            yield f'It has no verdict on "{criterion.name}". Score, label and audit every criterion of the rubric.'
        elif own.verdict != "trust":
            yield f'On "{criterion.name}" its verdict is "{_VERDICTS[own.verdict]}". {own.summary}'.strip()
        else:
            judgments = judgments_of(criterion, plan.repeats)
            yield from _gaps_in_method(saved, own, criterion, rubric, judgments)
            yield from _edits(own, criterion, as_written)
    if rubric.total and (own := audited.get(TOTAL)) and own.total:
        now = rubric.total.weights, set(rubric.total.must_pass)
        is_recorded = bool(own.total.weights)
        if (own.total.weights, set(own.total.must_pass)) != now and (
            is_recorded or saved.rubric_hash != rubric_hash(rubric)
        ):
            yield f"The total had other weights, or other criteria that must pass. {_AUDIT_AGAIN}"


def _with_total(rubric: Rubric, otherwise: Rubric | None = None) -> list[Criterion]:
    total = rubric.total or (otherwise and otherwise.total)
    return [*rubric.criteria, *([total.criterion] if total else [])]


def _gaps_in_method(
    saved: SavedAudit, own: AuditedCriterion, criterion: Criterion, rubric: Rubric, judgments: int
) -> Iterator[str]:
    # An audit that knew of the tuning has allowed for it.
    was_known = own.split is not None and own.split.tuned
    history = RecordedHistory(tuned_by=frozenset([rubric.split] if rubric.split and not was_known else []))
    finding = finding_of(own, saved.method, criterion, history, [], [])
    for gap in finding.history_gaps():
        yield f"{_sentence(gap)} Audit with {Option('split', 'test')}."
    for gap in finding.method_gaps(Confidence.level, judgments):
        repeats = Option("repeats", math.ceil(round(finding.pooled_judgments) / judgments_of(criterion, 1)))
        remedy = Option("level", Confidence.level) if finding.level < Confidence.level else None
        yield f"{_sentence(gap)} Audit with {remedy}." if remedy else f"{_sentence(gap)} Give {repeats}."
    for gap in finding.release_gaps():
        yield f"{_sentence(gap)} Audit again with this release."


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _edits(own: AuditedCriterion, criterion: Criterion, as_written: Criterion) -> Iterator[str]:
    """Yield the edits that change no prompt, and could change the verdict. A recipe's own gates never loosen one."""
    start = f'On "{criterion.name}",'
    if own.pass_at != criterion.pass_at:
        yield f"{start} pass_at was {_shown(own.pass_at)}, and is now {_shown(criterion.pass_at)}. {_AUDIT_AGAIN}"
    thresholds = {gate.name: gate.threshold for gate in own.gates}
    thresholds |= {"share": own.abstentions.threshold} if own.abstentions else {}
    for name, now in as_written.gates:
        if (then := thresholds.get(name, now)) < now:
            yield f"{start} the {name} gate was {then:g}, and is now {now:g}. {_AUDIT_AGAIN}"
    for probe in own.probes:
        if probe.finding.startswith(_EXEMPTED) and probe.probe not in as_written.exempt_from:
            yield f"{start} the judge was exempt from the {probe.probe} probe, and now is not. {_AUDIT_AGAIN}"
