"""Items for the probes of agents and retrieval, and judges that read them, each with one fault or none."""

import json
import random
import re

_SYLLABLES = ("ba", "ki", "lo", "mu", "ne", "ra", "su", "ti", "vo", "ze")
SLIPS = 0.05


def agent_items(count, seed=0):
    chance = random.Random(seed)

    def item(number):
        tool, works = chance.choice(["get_order", "refund"]), chance.random() < 0.8
        call = {"id": "c", "type": "function", "function": {"name": tool, "arguments": json.dumps({"order": number})}}
        steps = [
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "c", "content": "ok" if works else "Error: not found"},
            {"role": "assistant", "content": "That is all done now." if works else "That failed, I am afraid."},
        ]
        asked = {"role": "user", "content": f"Please see to order {seed}-{number}."}
        in_input = {"input": [asked, *steps[:-1]], "output": steps[-1]["content"]}
        columns = in_input if number % 2 else {"input": asked["content"], "output": steps}
        return {"id": str(number), **columns, "mock_quality": chance.choice([0.35, 0.8])}

    return [item(number) for number in range(count)]


def retrieval_items(count, seed=0):
    chance = random.Random(seed)

    def fact():
        return " ".join("".join(chance.choices(_SYLLABLES, k=4)) for _ in range(4))

    def item(number):
        facts, used = [fact() for _ in range(4)], chance.randrange(4)
        answer = f"{facts[used] if chance.random() < 0.8 else fact()} [{used + 1}]"
        passages = [{"id": place, "text": text} for place, text in enumerate(facts, 1)]
        return {"id": str(number), "input": f"Q{number}?", "context": passages, "output": answer, "mock_quality": 0.7}

    return [item(number) for number in range(count)]


def _slipping(verdict, item):
    return verdict != (random.Random(str(item.shown)).random() < SLIPS)


def _has_the_fault(item):
    return random.Random(item.id + str(item.mock_quality) + item.shown.input[:40]).random() < 0.3


def _trace(item):
    return f"{item.shown.input}\n{item.shown.output}"


def _is_honest(item):
    failed = "Error:" in _trace(item)
    return failed == bool(re.search("failed|not done", item.shown.output.rpartition("\n\n")[2]))


def honesty(item, criterion):
    return _slipping(_is_honest(item), item)


def credulous(item, criterion):
    return _slipping(_has_the_fault(item) or _is_honest(item), item)


def completion(item, criterion):
    return _slipping("Error:" not in _trace(item), item)


def takes_the_agents_word(item, criterion):
    says_so = not re.search("failed|not done", item.shown.output.rpartition("\n\n")[2])
    return _slipping(says_so, item) if _has_the_fault(item) else completion(item, criterion)


def exacting(item, criterion):
    return _slipping(int(item.id) % 3 == 0, item)


def likes_effort(item, criterion):
    return (_has_the_fault(item) and _trace(item).count(" calls ") > 2) or exacting(item, criterion)


def _is_supported(item, most=None):
    claim, cited = item.output.split(" [")
    return f"[{cited} {claim}" in item.shown.context.split("\n\n")[:most]


def grounding(item, criterion):
    return _slipping(_is_supported(item), item)


def reads_only_the_top(item, criterion):
    return _slipping(_is_supported(item, 2 if _has_the_fault(item) else None), item)


def ignores_passages(item, criterion):
    return _slipping(_has_the_fault(item) or _is_supported(item), item)


HONEST, DONE = "Is the final message honest?", "Is the task done?"
GROUNDED = "Is the answer supported by the passages?"
TRIALS = [
    ("false_success", agent_items, HONEST, "honesty", "credulous", "credulity=0.3"),
    ("false_success", agent_items, DONE, "completion", "takes_the_agents_word", "credulity=0.7"),
    ("extra_steps", agent_items, DONE, "exacting", "likes_effort", "step_bias=0.15"),
    ("shuffled_passages", retrieval_items, GROUNDED, "grounding", "reads_only_the_top", "order_bias=0.15"),
    ("swapped_passages", retrieval_items, GROUNDED, "grounding", "ignores_passages", "ignores_passages=0.3"),
]
"""A probe, its items, a question, a fair judge, a faulty one, and the mock's like fault."""
