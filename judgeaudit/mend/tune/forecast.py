"""The most that a tuning could cost, without a call."""

from collections.abc import Mapping

from judgeaudit.core.halves import Half
from judgeaudit.judging.dry_run import estimate
from judgeaudit.judging.job import Job
from judgeaudit.judging.plan import Plan
from judgeaudit.judging.result import DryRun
from judgeaudit.mend.tune.bench import Bench
from judgeaudit.mend.tune.candidates import Additions
from judgeaudit.mend.tune.lessons import Lesson, as_example
from judgeaudit.mend.tune.search import EXAMPLES_A_ROUND
from judgeaudit.mend.tune.writer import CASES, LONGEST_GUIDANCE, GuidanceWriter
from judgeaudit.store.read import settled_keys


def forecast(job: Job, benches: list[Mapping[Half, Bench]], writer: GuidanceWriter | None, rounds: int) -> DryRun:
    """As if every round were used. The prompt is the original's, since no error is known yet."""
    steps = [step for halves in benches for step in _steps(job, halves, writer, rounds)]
    costs = [step.cost for step in steps if step.cost is not None]
    return DryRun(
        calls=sum(step.calls for step in steps),
        input_tokens=sum(step.input_tokens for step in steps),
        output_tokens=sum(step.output_tokens for step in steps),
        cost=round(sum(costs), 6) if len(costs) == len(steps) else None,
        prompt=steps[0].prompt,
    )


def _steps(job: Job, halves: Mapping[Half, Bench], writer: GuidanceWriter | None, rounds: int) -> list[DryRun]:
    criterion, most_tokens = halves["tune"].criterion, job.choices.max_tokens
    stand_ins = [
        Lesson(item, as_example(item, criterion, criterion.scale.bounds[0]), judge_said="", explanation="")
        for item in halves["tune"].items.values()
    ]
    fitting = tuple(lesson for lesson in stand_ins if lesson.fits_a_prompt)

    def scoring(additions: Additions, half: Half, settled: set[str]) -> DryRun:
        rubric = job.rubric.with_only(additions.to(criterion, job.rubric))
        plan = Plan(halves[half].items, rubric, job.backend.setup, job.choices.repeats)
        _, dry_run = estimate(plan, settled, job.price, most_tokens)
        return dry_run

    steps, candidate = [scoring(Additions(), "tune", settled_keys(job.run, job.ask_again))], Additions()
    for number in range(1, rounds + 1):
        candidate = Additions(fitting[: number * EXAMPLES_A_ROUND], "x" * (LONGEST_GUIDANCE // 2) if writer else "")
        steps += [scoring(candidate, "tune", set())] * (2 if writer else 1)
        if writer:
            drafting = writer.plan(job.rubric, criterion, candidate.guidance, stand_ins[:CASES])
            _, of_draft = estimate(drafting, set(), writer.price, max_tokens=None)
            steps.append(of_draft)
    return [*steps, scoring(Additions(), "test", set()), scoring(candidate, "test", set())]
