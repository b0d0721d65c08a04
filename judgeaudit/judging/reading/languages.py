# ruff: noqa: RUF001, RUF002
"""What the reader knows of other languages than English: their digits, their punctuation and a few words.

A word that is missing from these lists costs a score, or leaves the doubt to the rules that need no words.
"""

import re
import unicodedata

SCORE_WORD = (
    r"(?:(?:最终|最終|综合|綜合|総合|总体|總體|我的|최종|종합|총|gesamt|end|итоговая|итоговый|общая|моя|अंतिम|कुल"
    r"|ma|mi|meine|minha) ?)?"
    r"(?:得分|评分|評分|分数|分數|打分|总分|總分|スコア|点数|評点|得点|採点|評価|점수|평점|puntuación|puntaje|calificación"
    r"|pontuação|(?:nota|note)(?=(?: final| global)?e?\W{1,8}(?:\d|\Z))|punktzahl|bewertung"
    r"|punteggio|voto|оценка|балл|оцінка"
    r"|الدرجة|التقييم|النتيجة|امتیاز|نمره|ציון|स्कोर|अंक|रेटिंग|স্কোর|คะแนน|điểm|puan|skor|nilai|ocena|cijfer|βαθμολογία)"
    r"(?: (?:finale?|globale?|total|النهائية|النهائي))?"
)
"""The word "score", perhaps as "final score" or "my score"."""

ABOUT_A_SCORE = re.compile(
    rf"{SCORE_WORD}(?![a-z])|nilai|not[ae] final"
    r"|最终|最終|结论|結論|改为|改為|修正|訂正|최종|수정|оценк|итог|أعطي|درجة|अंतिम",
    re.I,
)
REVIEW_WORDS = frozenset(
    """评价 评估 评语 分析 结论 结果 理由 因此 所以 综上
    評価 評價 結論 結果 평가 결과 결론 evaluación análisis conclusión resultado
    bewertung fazit ergebnis évaluation analyse résultat avaliação conclusão valutazione оценка вывод итог результат
    التقييم النتيجة मूल्यांकन निष्कर्ष""".split()  # noqa: SIM905
)
"""Headings such as "Evaluation", which name nothing else as what is scored."""

UNIT = (
    r"(?:分(?![钟鐘之間])|点|點|점|颗?星|(?:points?|pts?|stars?|puntos?|pontos?|punkte?n?|punt[io]|estrellas?|sterne?"
    r"|étoiles?|балл(?:а|ов)?|نقاط|نقطة|درجات|अंक|điểm|puan|คะแนน)(?![^\W\d]))"
)
OUT_OF = rf"(?: ?{UNIT})?(?: ?/ ?| (?:out of|de|von|sur|su|из|من|z|van|dari) |,? ?\((?:满分|滿分|/) ?)"

SUPPOSING_OR_QUOTING = re.compile(
    r"如果|假如|假设|假設|倘若|若|要是|本可|本来|原本|起初|最初|初步|草稿|例如|示例|写着|写道|声称|参考答案|满分|滿分"
    r"|もし|なら(?!な)|れば|仮|当初|例えば|만약|다면|라면|으면|처음|초안|예를|अगर|यदि|होता|शुरू"
    r"|\b(?:si|s'il|se fosse|se estivesse|caso|wenn|falls|wäre|hätte|würde|gäbe|bekäme|zunächst|entwurf|beispiel"
    r"|если|бы|сначала|например"
    r"|لو|إذا|مثال|eğer|jeśli|gdyby|nếu|jika|inicial\w*|initiale\w*|d'abord|borrador|brouillon|ejemplo|exempl[eo]"
    r"|dice|dit|diz|sagt|\w+ría|\w{2,}rait|daria|seria)\b",
    re.I,
)
A_COUNT = re.compile(r"[数數]量?\Z|개수|횟수|anzahl|número de|nombre d|количество|число|عدد|संख्या", re.I)
"""A name such as "number of errors"."""
COUNTED = re.compile(
    r" ?[个個つ개条條项項种種次处處步位名人年月日天岁歳件本回倍度行字句段张只元円원년월일명번가つ番%°]|分[钟鐘之間]"
    r"| (?!(?:porque|parce|puisque|weil|aber|perché|pero|mais|statt|geben|потому|вместо|لأن|क्योंकि|द[ूे]))[^\W\d]{4}"
    r"| [\u0900-\u0dff]{2}(?<!द[ूे])(?<!क्)(?<!है)",
    re.I,
)
"""What follows a number that counts things: a counter word, or what is long enough to be a noun."""

_ENGLISH = re.compile(
    r"\b(?:the|it|its|this|that|and|with|not|but|are|has|would|answer|response|which|because|from|here|my|only|one|should"
    r"|does|were|they|there|than|all|by|at|or|right|wrong|good|clear|correct|accurate|step|line|explanation|reason|evaluation"
    r"|miss\w*|\w{3,}ly)\b",
    re.I,
)
_FOLDABLE = re.compile(r"(?![0-9])\d|[Ａ-Ｚａ-ｚ：．／（）［］＊＝－＂−٫\u00a0\u202f\u3000]")
_OTHER_MARKS = {"−": "-", "٫": "."}
_NUMERALS = dict(zip("零一二三四五六七八九十两", (*range(11), 2), strict=True))
_WITH_UNIT = re.compile(
    rf"(?:(?P<first>\d+)(?:点満点中|점 만점에 | में से ))?(?P<number>-?\d+(?:\.\d+|,\d\d?)?|[{''.join(_NUMERALS)}])"
    rf"(?:{OUT_OF}(?P<last>\d+))?(?: ?{UNIT})?\)?(?:です|입니다)?",
    re.I,
)


def folded(text: str) -> str:
    """Return the text with ASCII for other scripts' digits and for full-width forms. Every position stays as it is."""
    return text if text.isascii() else _FOLDABLE.sub(_as_ascii, text)


def _as_ascii(match: re.Match[str]) -> str:
    char = match[0]
    return str(int(char)) if char.isdecimal() else _OTHER_MARKS.get(char) or unicodedata.normalize("NFKC", char)


def plain_number(label: str, top: float | None) -> str:
    """Return "4" for "４", "4分" or, where the top of the scale is 5, "4/5". Any other label is only folded."""
    label = folded(label).strip()
    match = _WITH_UNIT.fullmatch(label)
    if match is None or any(float(each) != top for each in (match["first"], match["last"]) if each):
        return label
    number = match["number"]
    return str(_NUMERALS.get(number, number)).replace(",", ".")


def is_unspaced(text: str) -> bool:
    """Return whether the text has Chinese, Japanese or Thai in it, which put no spaces between words."""
    return re.search(r"[\u0e00-\u0e7f\u3040-\u9fff]", text) is not None


def is_in_another_language(sentence: str) -> bool:
    """Return whether the English cues may be blind to this sentence."""
    words = re.findall(r"[^\W\d_]+", sentence)
    if 2 * sum(not word.isascii() for word in words) >= len(words) > 0:
        return True
    return (len(words) > 1 or not all(map(str.isascii, words))) and not _ENGLISH.search(sentence)
