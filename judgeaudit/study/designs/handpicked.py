"""Answers that someone chose, for whatever reason."""

from judgeaudit.study.designs.base import Caveat, Design


class Handpicked(Design):
    name = "handpicked"
    description = "picked by hand"
    why_no_score = "hand-picked labels say nothing about the other answers"
    caveat = Caveat(
        code="labels_handpicked",
        text="The labelled answers were hand-picked, so they can neither clear nor convict it on the rest.",
        step="Label about 100 answers drawn at random.",
        blocks_verdict=True,
    )
