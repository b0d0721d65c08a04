"""What a user asks of `plan`, and which of those questions make sense."""

from dataclasses import dataclass

from judgeaudit.decide.interval import MOST_CASES, checked_count
from judgeaudit.errors import InputError

_LEAST_SHARE = 0.0001


def _check(flag: str, value: float | None, within: tuple[float, float], mend: str) -> None:
    least, most = within
    if value is not None and not least <= value <= most:
        raise InputError(f"--{flag} {value} is not between {least:g} and {most:g}. {mend}")


@dataclass(frozen=True, kw_only=True)
class PlanRequest:
    """The arguments of `plan_sample`, which describes each. None stands for one that was not given."""

    rate: float | None
    cases: tuple[int, ...]
    half_width: float | None
    difference: float | None
    discordance: float | None
    unpaired: bool
    sd: float | None
    power: float
    tpr: float | None
    tnr: float | None
    kappa: float | None
    gates: dict[str, float]
    """Those that differ from an audit's own."""

    def __post_init__(self) -> None:
        self._check_ranges()
        self._check_together()

    @property
    def about_judge(self) -> bool:
        return (self.tpr, self.tnr, self.kappa) != (None, None, None)

    @property
    def is_overview(self) -> bool:
        """Nothing in particular is asked."""
        return not (self.cases or self.half_width or self.difference or self.about_judge)

    def _check_ranges(self) -> None:
        for cases in self.cases:
            checked_count(
                "--cases", cases, least=1, most=MOST_CASES, mend="Give the size of the test set, such as 200."
            )
        _check("rate", self.rate, (_LEAST_SHARE, 1 - _LEAST_SHARE), "For 75%, give 0.75.")
        _check("power", self.power, (0.5, 0.99), "For 80%, give 0.8.")
        _check("sd", self.sd, (1e-6, 1e6), "Give the scores' standard deviation, such as 1.2.")
        _check("discordance", self.discordance, (_LEAST_SHARE, 1), "For 20%, give 0.2.")
        for flag, value in (("tpr", self.tpr), ("tnr", self.tnr), ("kappa", self.kappa)):
            _check(flag, value, (0, 1), "Give a share, such as 0.9.")
        for name, value in self.gates.items():
            _check(f"{name}-gate", value, (0, 0.999), "Give a share, such as 0.7.")
        if self.sd is None:
            mend = "For 5 points of pass rate, give 0.05. For numeric scores, add --sd."
            _check("half-width", self.half_width, (_LEAST_SHARE, 0.5), mend)
            _check("difference", self.difference, (_LEAST_SHARE, 0.99), mend)
        else:
            for flag, value in (("half-width", self.half_width), ("difference", self.difference)):
                _check(flag, value, (self.sd / 1000, self.sd * 100), "Give it in the same units as --sd.")

    def _check_together(self) -> None:
        if (self.tpr is None) != (self.tnr is None) or None not in (self.tpr, self.kappa):
            raise InputError("Describe the judge with both --tpr and --tnr, or with --kappa alone.")
        if self.gates and not self.about_judge:
            raise InputError("A gate needs a judge to plan for. Add --tpr and --tnr, or --kappa.")
        if self.sd is not None and (self.about_judge or (self.rate, self.discordance) != (None, None)):
            raise InputError(
                "--sd is for numeric scores; --rate, --discordance, --tpr, --tnr and --kappa are for pass/fail. "
                "Give one kind."
            )
        if self.difference is None and (self.unpaired or self.discordance is not None):
            raise InputError("--unpaired and --discordance need a difference to detect. Add --difference 0.05.")
        if self.discordance is not None and self.unpaired:
            raise InputError("--discordance is for two systems on the same cases. Drop it, or drop --unpaired.")
        if self.discordance is not None and self.discordance < (self.difference or 0):
            raise InputError(
                "--discordance is less than --difference, but systems differ only by the cases where they disagree. "
                "Raise --discordance."
            )
