"""Sets up a judge from its name and options. Commands and loaded judges share this, so that they ask alike."""

from collections.abc import Collection

from judgeaudit.advice import Option
from judgeaudit.core.direction import with_lower_is_better
from judgeaudit.core.item import replace_lone_surrogates
from judgeaudit.core.rubric import Rubric
from judgeaudit.errors import InputError
from judgeaudit.inputs.options import ReadOptions
from judgeaudit.inputs.rubrics import RubricSource, rubric_for_columns
from judgeaudit.judging.backends import backend_for
from judgeaudit.judging.backends.access import Access
from judgeaudit.judging.backends.base import Options
from judgeaudit.judging.backends.billing import tier_in
from judgeaudit.judging.cost import price_for
from judgeaudit.judging.params import checked_params
from judgeaudit.judging.plan import AskAgain
from judgeaudit.judging.probabilities import notes_on_scales
from judgeaudit.options.groups import JudgingOptions
from judgeaudit.store.records import asked_as


class Asking:
    """A judge, and the options that it is asked with. Making one raises InputError on anything that is wrong."""

    def __init__(self, judge: str, options: JudgingOptions) -> None:
        self.options = options
        self.reading = options.reading or ReadOptions()
        self._judge = replace_lone_surrogates(judge.strip())
        # As a float, so that 0 from Python and 0.0 from the command line are the same setting.
        temperature = None if options.temperature is None else float(options.temperature)
        self.access = Access(options.headers, options.token_command)
        backend_options = Options(
            base_url=options.base_url,
            temperature=temperature,
            max_tokens=options.max_tokens,
            offline=options.dry_run,
            params=checked_params(options.params),
            timeout=options.timeout,
            access=self.access,
        )
        self.backend = backend_for(judge, backend_options)
        self.ask_again = AskAgain(options.ask_again)
        self.price = price_for(self.backend.setup, options.price)
        if options.max_cost is not None and self.price is None:
            priced = " with ".join(filter(None, [self._judge, tier_in(self.backend.setup.params)]))
            raise InputError(
                f"{Option('max_cost')}: the price of {priced} is unknown. Give it as {Option('price', 'IN,OUT')}, "
                "in dollars for a million input and a million output tokens."
            )

    def as_asked(self, rubric: RubricSource, columns: Collection[str] | None) -> Rubric:
        """Load the rubric, with what the options change in it. `columns` are the items' own, if those are known."""
        loaded, together = rubric_for_columns(rubric, columns), self.options.together
        loaded = with_lower_is_better(loaded, self.reading.faults)
        return loaded if together is None else asked_as(loaded, together=together)

    def name_for(self, rubric: Rubric) -> str:
        # Each way of asking has a name of its own, so that neither replaces the other in a run file.
        usual_name = f"{self._judge} together" if rubric.together else self._judge
        return replace_lone_surrogates(self.options.name or "").strip() or usual_name

    def ask_for_probabilities(self, rubric: Rubric) -> list[str]:
        """Ask the backend for probabilities if the options say so, and return notes on where none can be had.

        If there are none at all the setup stays as it is, so that no stored score is paid for again.
        """
        if not self.options.probabilities:
            return []
        if cause := self.backend.why_no_probabilities:
            return [
                f"No probabilities are recorded: {cause}. "
                f"The judge scores as it does without {Option('probabilities')}."
            ]
        if any(criterion.scale.values for criterion in rubric.criteria):
            self.backend.ask_for_probabilities()
        return notes_on_scales(rubric)
