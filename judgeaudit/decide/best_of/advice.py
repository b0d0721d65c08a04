"""What a comparison of one attempt with the best of n means, in words."""

from judgeaudit.core.scale import Scale
from judgeaudit.core.wording import decimal, percent
from judgeaudit.decide.best_of.result import Claim, Strategies


def advice(
    by_judge: Strategies | None, by_human: Strategies | None, claim: Claim | None, scale: Scale, n: int
) -> tuple[str, str]:
    """What was found, and the next step."""

    def change(figures: Strategies) -> str:
        write = decimal if scale.numeric else percent
        one, pick = write(figures.one_attempt.point), write(figures.judge_pick.point)
        return f"takes the {scale.score_name} from {one} to {pick}"

    if by_judge is None:
        return f"No case has {n} attempts and a score.", "Lower --n, or score more attempts."
    if by_human is None:
        return (
            f"By the judge's own scores, its pick of {n} {change(by_judge)}. That is circular: the judge grades its "
            "own pick, so even a judge that guesses shows a gain.",
            "Label every attempt at a random sample of cases, and give the labels with --human.",
        )
    if by_human.gain.above(0):
        lead, step = "really is better than one attempt", f"Use it if that gain is worth paying for {n} attempts."
    elif by_human.gain.below(0):
        lead, step = "is worse than one attempt", "Don't pick with this judge. Audit it to see what it rewards."
    else:
        lead, step = "is not shown to beat one attempt", "Label every attempt at more cases before you rely on it."
    summary = f"The judge's pick of {n} {lead}: by human labels it {change(by_human)}."
    if claim and claim.overstated_by.above(0):
        share = claim.real_share
        real = f": about {percent(share.point)} of what it claims is real" if share.above(0) else ""
        summary += f" The judge overstates the gain{real}."
    return summary, step
