"""Tiny, lopsided and gappy data give the right counts and a report, or the one refusal that they call for."""

import re
from collections import Counter, defaultdict
from statistics import fmean, multimode

import numpy as np
import pytest

from judgeaudit import InputError, audit_judge, compare_systems
from judgeaudit.report.documents.audit import audit_document
from judgeaudit.report.documents.compare import compare_document
from judgeaudit.report.renderers.terminal import print_document

SEEDS = range(60)
SCALES = [
    ({"scale": {"type": "binary"}}, ["pass", "fail"]),
    ({"scale": {"type": "pairwise"}}, ["A", "B", "tie"]),
    ({"scale": {"type": "nominal", "labels": ["x", "y", "z"]}}, ["x", "y", "z"]),
    ({"scale": {"type": "ordinal", "min": 1, "max": 5}, "pass_at": 4}, [1, 2, 4, 5]),
    ({"scale": {"type": "ordinal", "min": 0, "max": 100}}, [0, 37, 100]),
    ({"scale": {"type": "continuous", "min": -1, "max": 1}, "pass_at": 0.5}, [-1, 0.1, 0.7, 1]),
]


def odd_study(seed):
    random = np.random.default_rng(seed)

    def one_of(*options):
        return options[random.integers(len(options))]

    size, (criterion, labels), groups, spread = (
        one_of(1, 2, 3, 12, 40),
        one_of(*SCALES),
        one_of(0, 1, 2, 7),
        one_of(1, 2, 99),
    )

    def ratings(who, names, **details):
        table = []
        for name in names:
            values, gaps = [one_of(*labels) for _ in range(one_of(1, 5))], one_of(0, 0, 0.3, 0.9, 1)
            table += [
                {
                    "id": n,
                    "criterion": each,
                    who: name,
                    "score": None if random.random() < gaps else one_of(*values),
                    **details,
                }
                for n in range(size)
                for each in "pq"
                if random.random() < 0.95
            ]
        return table

    judges, orders = one_of("a", "ab"), one_of(["AB"], ["AB", "BA"]) if "tie" in labels else [""]
    scores = [
        row
        for repeat in one_of([1], [1, 2])
        for order in orders
        for row in ratings("judge", judges, repeat=repeat, order=order)
    ]
    items = [
        {column: "x" * random.integers(spread) for column in ("output", "output_a", "output_b")}
        | {"id": n, "group": n % groups if groups else None, "system": f"s{n % 2}", "case": n // 2}
        for n in range(size)
        if random.random() < 0.95
    ]
    rubric = {"name": "r", "criteria": [{"name": name, "question": "?", **criterion} for name in "pq"]}
    pooling = {name: one_of("each", "consensus") for name in ("raters", "judgments")}
    options = {
        "human": ratings("rater", one_of("u", "uvw")) or None,
        "items": items,
        "rubric": rubric,
        "by": "system",
        **pooling,
    }
    return scores, options, one_of("random", "random", "stratified", "balanced", "handpicked")


def unusable(options):
    """The refusal that any command owes these tables, if they call for one."""
    if not options["items"]:
        return "the items table: this is empty"
    if options["human"] and all(row["score"] is None for row in options["human"]):
        return "the human table: every score is empty"
    return None


def case_differences(scores, options):
    """By criterion: s1's mean score less s0's, for each case in which judge "a", or else people, scored both."""
    described = {item["id"] for item in options["items"]}
    given = defaultdict(list)
    for row in scores:
        if row["judge"] == "a" and row["id"] in described and row["score"] is not None:
            given[row["criterion"], row["id"]].append({"pass": 1, "fail": 0}.get(row["score"], row["score"]))
    labels = defaultdict(list)
    for row in options["human"] or ():
        if row["id"] in described and row["score"] is not None:
            labels[row["criterion"], row["id"]].append({"pass": 1, "fail": 0}.get(row["score"], row["score"]))
    is_binary = options["rubric"]["criteria"][0]["scale"]["type"] == "binary"
    for key, own in labels.items():
        by_majority = is_binary and options["raters"] == "consensus"
        given[key] = given[key] or (multimode(own) if by_majority else own)
    return {
        name: [
            fmean(given[name, n + 1]) - fmean(given[name, n])
            for n in described
            if n % 2 == 0 and given[name, n] and given[name, n + 1]
        ]
        for name in sorted({row["criterion"] for row in scores if row["judge"] == "a"})
    }


def incomparable(scores, options):
    """The refusal that a comparison owes usable tables, if they call for one."""
    asked = {row["id"] for row in scores if row["judge"] == "a"}
    if (kind := options["rubric"]["criteria"][0]["scale"]["type"]) == "nominal":
        return '"p" has no better or worse score'
    if kind == "pairwise":
        return 'These pairs name no systems, so the baseline must be "A" or "B"'
    if len({item["system"] for item in options["items"] if item["id"] in asked}) < 2:
        return 'The baseline "s0" must be one of two or more systems'
    for name, differences in case_differences(scores, options).items():
        if not differences:
            return f'"s1" and "s0" have no scored case in common on "{name}"'
    return None


def assert_shown_without_a_hole(result, document, capsys):
    print_document(document(result))
    for shown in (capsys.readouterr().out, result.to_markdown(), result.to_html(), result.model_dump_json()):
        words = set(re.findall(r"\w+", shown.replace("None were", "")))
        assert words & {"p", "q"}, "no criterion is named"
        assert not words & {"nan", "inf", "NaN", "None"}


def test_the_seeds_reach_every_outcome():
    studies = [odd_study(seed) for seed in SEEDS]
    outcomes = Counter(unusable(options) or incomparable(scores, options) for scores, options, _ in studies)
    assert outcomes.pop(None) >= 10
    assert len({refusal.partition(' on "')[0] for refusal in outcomes}) == 6, outcomes


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_an_audit_of_odd_data(seed, capsys):
    scores, options, design = odd_study(seed)
    if refusal := unusable(options):
        with pytest.raises(InputError, match=refusal):
            audit_judge(scores, label_design=design, **options)
        return
    result = audit_judge(scores, label_design=design, **options)
    audited = {(judge.judge, each.criterion): each for judge in result.judges for each in judge.criteria}
    asked = Counter((row["judge"], row["criterion"]) for row in scores)
    failed = Counter((row["judge"], row["criterion"]) for row in scores if row["score"] is None)
    missing = {key: each.failures.by_cause.get("missing", 0) if each.failures else 0 for key, each in audited.items()}
    assert {key: (each.counts.judgments, each.counts.failed) for key, each in audited.items()} == {
        key: (count + missing[key], failed[key] + missing[key]) for key, count in asked.items()
    }
    # The judges' scores are drawn without regard to the labels.
    assert "trust" not in {each.verdict for each in audited.values()}
    assert_shown_without_a_hole(result, audit_document, capsys)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_comparison_of_odd_data(seed, capsys):
    scores, options, _ = odd_study(seed)
    if refusal := unusable(options) or incomparable(scores, options):
        with pytest.raises(InputError, match=refusal):
            compare_systems(scores, baseline="s0", judge="a", **options)
        return
    result = compare_systems(scores, baseline="s0", judge="a", **options)
    expected = case_differences(scores, options)
    assert {each.criterion: each.pairs for each in result.comparisons} == {
        name: len(differences) for name, differences in expected.items()
    }
    for each in result.comparisons:
        # The value is kept within what the open cases allow, which may move it by their share of the range.
        slack = 2 * each.scale.width * each.unpaired.open / (each.pairs + each.unpaired.open)
        assert each.difference.value == pytest.approx(fmean(expected[each.criterion]), abs=1e-8 + slack)
    assert_shown_without_a_hole(result, compare_document, capsys)
