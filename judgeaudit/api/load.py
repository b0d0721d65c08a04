"""Loads a judge for use in a user's own code."""

import os
from pathlib import Path

from judgeaudit.calibrate.recipe import load_recipe
from judgeaudit.grading.calibration import Calibration
from judgeaudit.grading.grade import Grading
from judgeaudit.grading.judge import LoadedJudge
from judgeaudit.grading.session import Blueprint
from judgeaudit.grading.vouching import require_trust
from judgeaudit.inputs.rubrics import load_rubric
from judgeaudit.inputs.saved_audit import SavedAudit, read_saved_audit
from judgeaudit.judging.asking import Asking
from judgeaudit.judging.plan import Plan
from judgeaudit.options.commands import LoadJudgeOptions
from judgeaudit.options.groups import JudgingOptions
from judgeaudit.options.spec import takes, values_for


@takes(LoadJudgeOptions)
def load_judge(options: LoadJudgeOptions) -> LoadedJudge:
    """Return a judge that grades answers in your own code, with the prompt and settings that `score_items` sends.

    Returns:
        A `LoadedJudge`, whose `grade`, `grade_all` and their async twins give a `Grade` for each answer.

    Raises:
        InputError: An option cannot be used, the recipe is another judge's, or the audit does not trust this very
            model, wording, settings and recipe. The message says what differs. No call has been made.

    Example:
        >>> with load_judge("short-answer", "mock") as judge:
        ...     judge.grade({"input": "2 + 2?", "output": "4", "reference": "4"}).statuses
        {'correct': 'ok'}
    """
    assert isinstance(options.judge, str)  # a function has been given a name
    load_rubric(options.rubric)  # so that a fault in it is found before a missing key is
    asking = Asking(options.judge, JudgingOptions(**values_for(JudgingOptions, options)))
    rubric = asking.as_asked(options.rubric, None)
    asking.backend.check_rubric(rubric)
    asking.ask_for_probabilities(rubric)
    plan, name = Plan({}, rubric, asking.backend.setup, options.repeats), asking.name_for(rubric)
    plan.for_items({}, frozenset())  # so that a prompt that cannot be built is found now
    calibration = trusted = None
    if isinstance(recipe := options.recipe, str | os.PathLike):
        calibration = Calibration(load_recipe(recipe), plan, os.fspath(recipe))
    elif recipe is not None:
        calibration = Calibration(recipe, plan, "The recipe")
    if isinstance(audit := options.audit, str | os.PathLike):
        trusted = require_trust(read_saved_audit(Path(audit)), plan, name, calibration, os.fspath(audit))
    elif audit is not None:
        saved = SavedAudit.model_validate_json(audit.model_dump_json())
        trusted = require_trust(saved, plan, name, calibration, "The audit")
    # The program may change its folder while the judge lives.
    run = None if options.run is None else Path(options.run).absolute()
    blueprint = Blueprint(options.judge, asking.options, rubric, plan.setup, name, run, trusted)
    grading = Grading(rubric, plan.setup.provider == "mock", calibration, bool(trusted and trusted.by_consensus))
    return LoadedJudge(blueprint, grading, asking)
