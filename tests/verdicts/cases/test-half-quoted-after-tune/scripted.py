import random


def judge(item, criterion):
    """Right 79.5% of the time (kappa 0.59) whatever the wording. An edit only moves the errors."""
    slips = random.Random(f"{item.id} {item.input} {criterion.guidance} {len(criterion.examples)}").random() < 0.205
    return {"score": (item.output == "right") != slips, "explanation": "why " + item.id}
