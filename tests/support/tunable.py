"""Scripted judges that respond to a prompt's wording in a known way. Each is a `python:` judge.

An answer's text names its kind and a serial number, and its `truth` column is what people would say.
"""

import hashlib
import re

import numpy as np

from tests.support.tables import rubric

KINDS = 20
RUBRIC = rubric()


def answers(count, seed=0, **columns):
    """Items and their labels. Half of them pass."""
    random = np.random.default_rng(seed)
    items = [
        {"id": f"s{seed}a{n}", "input": f"Question {seed}x{n}?", "output": f"Reply {seed}x{n}, of kind{kind}."}
        | {"truth": "pass" if good else "fail", **columns}
        for n, (kind, good) in enumerate(
            zip(random.integers(KINDS, size=count), random.random(count) < 0.5, strict=True)
        )
    ]
    return items, [{"id": item["id"], "score": item["truth"]} for item in items]


def spec(name):
    return f"python:tests.support.tunable:{name}"


def luck(*parts):
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:6]) / 2**48


def kinds_in(text):
    return {int(kind) for kind in re.findall(r"kind(\d+)", text or "")}


def _wording(criterion):
    return criterion.instructions, criterion.guidance, [example.output for example in criterion.examples]


def _said(item, is_wrong):
    other = "fail" if item.truth == "pass" else "pass"
    return {"score": other if is_wrong else item.truth, "explanation": f"Looked at {item.id}."}


def _is_blind(item, taught):
    """It is wrong on every answer of three kinds, until it is taught them. That is 15% of all."""
    return bool(kinds_in(item.output) & ({0, 1, 2} - taught))


def _taught(criterion):
    return kinds_in(" ".join([criterion.guidance or "", *(example.output for example in criterion.examples)]))


def learner(item, criterion):
    """Kappa 0.4, and 0.7 once it has an example of each blind spot. Its other errors stay on the same answers."""
    is_hard = not _is_blind(item, set()) and luck(item.id) < 0.15 / 0.85
    return _said(item, _is_blind(item, _taught(criterion)) or is_hard)


def restless_learner(item, criterion):
    """The same, but its other errors move with every change of the prompt."""
    is_hard = not _is_blind(item, set()) and luck(item.id, _wording(criterion)) < 0.15 / 0.85
    return _said(item, _is_blind(item, _taught(criterion)) or is_hard)


def gradual_learner(item, criterion):
    """Its error falls from 30% to 15% over its first eight examples."""
    return _said(item, luck(item.id) < 0.3 - 0.15 * min(len(criterion.examples), 8) / 8)


def reader(item, criterion):
    """It learns from guidance alone."""
    return _said(item, _is_blind(item, kinds_in(criterion.guidance)) or luck(item.id) < 0.05)


def memoriser(item, criterion):
    is_example = any(example.output == item.output for example in criterion.examples)
    return _said(item, luck(item.id) < 0.3 and not is_example)


def reshuffler(item, criterion):
    return _said(item, luck(item.id, _wording(criterion)) < float(item.get("error", 0.3)))


def quitter(item, criterion):
    """Given examples, it gives no score where it used to be wrong."""
    return "no idea" if criterion.examples and luck(item.id) < 0.3 else _said(item, luck(item.id) < 0.3)


def writer(brief, _):
    """Names the kinds that the cases have in common."""
    counts = np.bincount([int(kind) for kind in re.findall(r"kind(\d+)", brief.output)], minlength=KINDS)
    kinds = {*np.flatnonzero(counts > 1).tolist(), *kinds_in(brief.input)}
    return "\n".join(f"- Take care with kind{kind}." for kind in sorted(kinds))
