"""Systems that answer the same cases, and give one and the same right answer to the easy ones."""

import numpy as np

from tests.support.tables import rubric


class World:
    """Each keyword is a system, with its pass rate on the other cases.

    In place of a rate, another system's name gives that one's very answers, and "NAME in other words" only their merit.
    """

    def __init__(self, cases=300, identical=0.4, favoured=None, seed=0, **systems):
        random = np.random.default_rng(seed)
        self.tied = {case for case in range(cases) if random.random() < identical}
        self.items, self.scores, self.human, passes, texts = [], [], [], {}, {}
        for system, rate in systems.items():
            like = rate.split()[0] if isinstance(rate, str) else None
            passes[system] = passes[like] if like else random.random(cases) < rate
            texts[system] = texts[like] if like and like == rate else random.integers(10**8, 10**9, cases)
            slips, favours = random.random((2, cases)) < [[0.1], [0.5]]
            for case in range(cases):
                is_tied, name = case in self.tied, f"{system}-{case}"
                passed = is_tied or passes[system][case]
                judged = is_tied or passed != (slips[case] and not like) or (system == favoured and favours[case])
                if like == rate:
                    judged = next(row["score"] == "pass" for row in self.scores if row["id"] == f"{like}-{case}")
                output = "The easy answer." if is_tied else f"Answer {texts[system][case]}."
                self.items.append(
                    {"id": name, "input": f"Question {case}?", "output": output, "system": system, "case": str(case)}
                )
                self.scores.append({"id": name, "score": "pass" if judged else "fail"})
                self.human.append({"id": name, "score": "pass" if passed else "fail"})
        self.inputs = {"items": self.items, "rubric": rubric()}
        self._by_text = {(item["input"], item["output"]): place for place, item in enumerate(self.items)}

    def _place(self, row):
        return self._by_text[tuple(row["texts"][column][0]["text"] for column in ("input", "output"))]

    def item_of(self, row):
        """The item behind a row that the labelling page was sent."""
        return self.items[self._place(row)]

    def label_of(self, row):
        return self.human[self._place(row)]["score"]
