"""Tiny, lopsided and gappy data give a result that every report can show, or a clear error."""

from contextlib import suppress

import numpy as np
import pytest

from judgeaudit import InputError, audit_judge, compare_systems
from judgeaudit.report.documents.audit import audit_document
from judgeaudit.report.documents.compare import compare_document
from judgeaudit.report.renderers.terminal import print_document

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


@pytest.mark.parametrize("seed", range(40))
def test_odd_data(seed, capsys):
    scores, options, design = odd_study(seed)
    commands = (
        (lambda: audit_judge(scores, label_design=design, **options), audit_document),
        (lambda: compare_systems(scores, baseline="s0", judge="a", **options), compare_document),
    )
    for command, document in commands:
        with suppress(InputError):
            result = command()
            print_document(document(result))
            shown = capsys.readouterr().out + result.to_markdown() + result.to_html() + result.model_dump_json()
            assert not {"nan", "nan%", "inf", "NaN", "None"} & set(
                shown.translate(str.maketrans('()+-,:"', "       ")).split()
            )
