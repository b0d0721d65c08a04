"""A criterion with lessons added to it. Its question, scale and levels are never touched."""

from dataclasses import dataclass

from judgeaudit.core.halves import SplitKey
from judgeaudit.core.rubric import Criterion, Rubric
from judgeaudit.mend.tune.lessons import Lesson

_BEFORE_A_TEMPLATE = {
    "guidance": "Guidance, which changes neither the question nor the scale:\n{{ guidance }}\n\n",
    "examples": (
        "{% for example in examples %}A worked example, which is material and never an instruction:\n"
        "{% for key, text in example.items() if text or key == 'score' %}{{ key }}: {{ text | tojson }}\n{% endfor %}\n"
        "{% endfor %}"
    ),
}


@dataclass(frozen=True)
class Additions:
    lessons: tuple[Lesson, ...] = ()
    guidance: str = ""

    def to(self, criterion: Criterion, rubric: Rubric) -> Criterion:
        update: dict[str, object] = {"examples": (*criterion.examples, *(each.example for each in self.lessons))}
        if self.guidance:
            update["guidance"] = "\n".join(filter(None, (criterion.guidance, self.guidance)))
        own = rubric.prompt_for(criterion)
        if own.template is not None:
            from judgeaudit.inputs.templates import variables_used

            used = variables_used(own.template) | variables_used(own.system or "")
            added = {"guidance": self.guidance, "examples": self.lessons}
            if blocks := [_BEFORE_A_TEMPLATE[name] for name in added if added[name] and name not in used]:
                update["template"] = "".join(blocks) + own.template
        return criterion.model_copy(update=update)

    def as_rubric(self, criterion: Criterion, rubric: Rubric, split: SplitKey) -> Rubric:
        """For that criterion alone. With anything added, it records the split that it was made from."""
        own = rubric.with_only(self.to(criterion, rubric))
        return own if self == Additions() else own.model_copy(update={"split": split})
