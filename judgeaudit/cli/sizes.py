"""The interval and plan commands."""

from typing import Annotated

import typer

from judgeaudit.cli import options, output


def interval(
    passes: Annotated[int, typer.Argument(help="How many cases passed.")],
    cases: Annotated[int, typer.Argument(help="How many there were.")],
    level: options.Level = 0.95,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Give a pass rate's interval four ways, and say which to quote."""
    from judgeaudit.api.planning import rate_interval
    from judgeaudit.report.documents.planning import interval_document

    result = rate_interval(passes, cases, level=level, seed=seed)
    output.show(result, interval_document(result), as_json)


def plan(
    rate: Annotated[float | None, typer.Option(help="The pass rate that you expect, such as 0.75.")] = None,
    cases: Annotated[list[int] | None, typer.Option(help="Give the half-width at this size. May be repeated.")] = None,
    half_width: Annotated[float | None, typer.Option(help="Give the cases for this margin, such as 0.05.")] = None,
    difference: Annotated[float | None, typer.Option(help="Give the cases to detect this, such as 0.05.")] = None,
    discordance: Annotated[float | None, typer.Option(help="The share of cases that only one system passes.")] = None,
    unpaired: Annotated[bool, typer.Option("--unpaired", help="The systems answer different cases.")] = False,
    sd: Annotated[float | None, typer.Option(help="Standard deviation of scores, or of paired differences.")] = None,
    power: Annotated[float, typer.Option(help="The chance of finding the difference, or of a verdict.")] = 0.8,
    tpr: Annotated[float | None, typer.Option(help="The share of good answers that the judge passes.")] = None,
    tnr: Annotated[float | None, typer.Option(help="The share of bad answers that the judge fails.")] = None,
    kappa: Annotated[float | None, typer.Option(help="The judge's kappa, in place of --tpr and --tnr.")] = None,
    kappa_gate: Annotated[float | None, typer.Option(help="Your rubric's kappa gate, if it sets one.")] = None,
    tpr_gate: Annotated[float | None, typer.Option(help="Your rubric's TPR gate, if it sets one.")] = None,
    tnr_gate: Annotated[float | None, typer.Option(help="Your rubric's TNR gate, if it sets one.")] = None,
    level: options.Level = 0.95,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Say how many cases a margin of error or a difference takes, and how many labels a verdict takes."""
    from judgeaudit.api.planning import plan_sample
    from judgeaudit.report.documents.planning import plan_document

    result = plan_sample(
        rate=rate,
        cases=cases or (),
        half_width=half_width,
        difference=difference,
        discordance=discordance,
        unpaired=unpaired,
        sd=sd,
        power=power,
        tpr=tpr,
        tnr=tnr,
        kappa=kappa,
        kappa_gate=kappa_gate,
        tpr_gate=tpr_gate,
        tnr_gate=tnr_gate,
        level=level,
        seed=seed,
    )
    output.show(result, plan_document(result), as_json)
