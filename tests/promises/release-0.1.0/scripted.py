"""A judge that errs on each kind of sum until it is shown one. Any edit to this file changes the judge's hash."""


def judge(item, criterion):
    shown = " ".join(example.input for example in criterion.examples)
    is_blind = any(sign in item.input and sign not in shown for sign in "-*")
    is_right = item.output == item.reference
    return {"score": "pass" if is_right != is_blind else "fail", "explanation": "Checked."}
