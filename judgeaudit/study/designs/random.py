"""A simple random sample of the scored answers."""

from judgeaudit.study.designs.base import Design


class Random(Design):
    name = "random"
    description = "taken to be a random draw from those scored"
    is_simple_random = True
    speaks_for_all = True
