"""The ways in which answers come to be labelled. A new one is a file here, and its entry in DESIGNS."""

from judgeaudit.errors import InputError
from judgeaudit.study.designs import balanced, handpicked, random, stratified
from judgeaudit.study.designs.base import Design

DESIGNS: dict[str, Design] = {
    design.name: design
    for design in (
        random.Random(),
        stratified.Stratified(),
        balanced.Balanced(),
        handpicked.Handpicked(),
    )
}


def design_named(name: str) -> Design:
    if name not in DESIGNS:
        raise InputError(f'--label-design cannot be "{name}". Give one of {", ".join(DESIGNS)}.')
    return DESIGNS[name]
