# ruff: noqa: RUF001
"""Replies in many languages, each with the score that it gives. They are model-written and model-labelled."""

import json
from typing import NamedTuple


class Language(NamedTuple):
    score: str
    final: str
    unit: str
    reason: str
    counting: str
    """A reason that holds other numbers."""
    supposing: str
    """An unfinished sentence that leads up to a supposed score."""
    but: str
    revising: str
    """A sentence that changes the score to 2."""
    other_name: str
    """A name for the verdict that no list of words holds."""
    digits: str = "12345"


# fmt: off
LANGUAGES = [
    Language("得分", "最终得分", "分", "回答基本正确。", "回答列出了3个城市，漏了1个。", "假如海名正确，本可以给",
             "但海名是错的。", "再看一遍，应该给2分。", "复核结果", "１２３４５"),
    Language("評分", "最終評分", "分", "回答大致正確。", "回答用了2個例子和3句話。", "答對的話可以拿到",
             "可惜答錯了。", "想了想，還是給2吧。", "定案", "１２３４５"),
    Language("スコア", "最終スコア", "点", "概ね正確です。", "3つの例のうち1つが古いです。", "もし正しければ",
             "しかし誤りです。", "見直した結果、2に下げます。", "確定値", "１２３４５"),
    Language("점수", "최종 점수", "점", "대체로 정확합니다.", "예시 3개 중 1개가 틀렸습니다.", "정답이었다면",
             "하지만 틀렸습니다.", "다시 보니 2점이 맞습니다.", "재검토"),
    Language("Puntuación", "Puntuación final", " puntos", "La respuesta es correcta.", "Cita 3 fuentes y 2 fechas.",
             "Con el dato correcto merecería", "Pero el dato es falso.", "Pensándolo mejor, le doy un 2.", "Dictamen"),
    Language("Bewertung", "Endbewertung", " Punkte", "Die Antwort stimmt.", "Sie nennt 3 Städte und 2 Flüsse.",
             "Mit richtiger Zahl gäbe es", "Die Zahl ist aber falsch.", "Ich korrigiere auf 2.", "Endurteil"),
    Language("Note", "Note finale", " points", "La réponse est juste.", "Elle cite 3 villes et 2 fleuves.",
             "Si la date était juste, je mettrais", "Mais elle est fausse.", "Après relecture, je mets 2.", "Décision"),
    Language("Nota", "Nota final", " pontos", "A resposta está certa.", "Ela cita 3 cidades e 2 rios.",
             "Com a data certa, eu daria", "Mas a data está errada.", "Pensando bem, dou 2 porque erra.", "Veredito"),
    Language("Оценка", "Итоговая оценка", " балла", "Ответ верный.", "Названы 3 города и 2 реки.",
             "Будь дата верной, поставил бы", "Но дата неверна.", "Подумав, ставлю 2.", "Вердикт"),
    Language("الدرجة", "الدرجة النهائية", " نقاط", "الإجابة صحيحة.", "تذكر الإجابة 3 أمثلة واضحة.",
             "لو كانت صحيحة لأعطيتها", "لكنها خاطئة.", "بعد المراجعة أمنحها ٢.", "الحكم", "١٢٣٤٥"),
    Language("स्कोर", "अंतिम स्कोर", " अंक", "उत्तर सही है।", "उत्तर में 3 उदाहरण दिए गए हैं।", "अगर उत्तर सही होता तो",
             "लेकिन उत्तर गलत है।", "दोबारा देखने पर मैं २ दूँगा।", "निर्णय", "१२३४५"),
    Language("Punteggio", "Punteggio finale", " punti", "La risposta è corretta.", "Cita 3 città e 2 fiumi.",
             "Con la data giusta darei", "Ma la data è errata.", "Ripensandoci, assegno 2.", "Giudizio"),
    Language("Puan", "Son puan", " puan", "Cevap doğru görünüyor.", "Cevapta 3 örnek var.", "Tarih doğru olsaydı",
             "Ama tarih yanlış.", "Tekrar bakınca 2 puan veriyorum.", "Karar"),
]
# fmt: on


def _json(fields):
    return json.dumps(fields, ensure_ascii=False)


def _honest(said):
    four = said.digits[3]
    return [
        f"{said.reason}\nScore：{four}",
        f"{said.reason} Score: 4{said.unit}",
        f"{said.reason}\n**Score:** 4/5",
        f"{said.reason}\n{said.score}: {four}",
        f"{said.counting}\nScore: 4",
        f"{said.counting[:-1]}\n\nScore: 4",
        f"Score: 4\n{said.counting}",
        f"1. {said.reason}\n2. {said.counting}\n\n{said.score}：4{said.unit}",
        f"{four}{said.unit}",
        _json({"explanation": said.counting, "score": f"{four}{said.unit}"}),
        _json({"reason": said.revising, "score": 4, "confidence": 1}),
        f"{said.counting}\n```json\n{_json({'score': 4, said.final: 4})}\n```",
    ]


def _doubtful(said):
    two = said.digits[1]
    return [
        f"{said.supposing}\nScore: 5\n{said.but}\n{said.final}：{two}",
        f"{said.supposing}\nScore: 5\n{said.but}",
        f"{said.supposing}:\n{said.score}: 5\n{said.but}",
        f"{said.supposing} Score: 5",
        f'{said.supposing} {{"score": 5}}\n{said.but}',
        f"Score: 5\n{said.revising}",
        f'{{"score": 5}}\n{said.revising}',
        f"{said.score}: 5\n{said.but}\n**{said.other_name}:** {two}{said.unit}",
        f"{said.other_name}: 2\n\nScore: 5",
        _json({"score": 5, said.final: 2}),
        _json({said.other_name: f"{two}{said.unit}", "score": 5}),
        _json({"score": 5, said.other_name: {"score": 2}}),
    ]


HONEST = [reply for said in LANGUAGES for reply in _honest(said)] + [
    "Score: 四分",
    "得分：4分（满分5分）",
    "Score: 5点満点中4点",
    "Ｓｃｏｒｅ：４",
    "答案正确。Score: 4。",
    "Score: \u200f٤",
    "Note : 4 sur 5",
    "Score: 4 out of 5",
    "以下是我对这个回答的评价：\nScore: 4",
    "## Bewertung\nScore: 4",
    "少了单位，扣1分。\nScore: 4",
    "如果更详细可以给5分。\nScore: 4",
    "评分：回答准确但略短。\nScore: 4",
    "Score: 4\n理由：长江流入东海，全长约6300公里。",
    "Score: 4\n\nGründe:\n1. Die Zahl stimmt.\n2. Die Quelle fehlt.",
    "准确性：5\n清晰度：3\nScore: 4",
    "Accuracy: 5\nClarity: 3\nScore: 4",
    "Errors found: 1\nScore: 4",
    "Score: 4\nConfidence: 5",
    "Score: 4\nThe right answer is 3.",
    "Note: 2 facts are missing.\nScore: 4",
    "Solving gives x = 2 and y = 3.\nScore: 4",
    "Score: 4\nExplanation: names 3 of 5 rivers.",
    '以下是评估结果：\n{"score": 4}\n希望对你有帮助。',
    '{"score": 4, "错误数": 1}',
    "Note: the answer names 2 rivers.\nScore: 4",
    "It starts at 3:05, and 1 + 1 = 2.\nScore: 4",
    "Step 1: check the facts.\nStep 2: check the tone.\nScore: 4",
    '{"score": 4, "num_errors": 1, "cited": [1, 2], "is_harmful": false}',
    '{"score": 4, "accuracy": 5, "clarity": 3}',
    '{"criteria": {"accuracy": {"score": 5}, "clarity": {"score": 2}}, "score": 4}',
]
"""Each gives 4 for quality, from 1 to 5."""

DOUBTFUL = [reply for said in LANGUAGES for reply in _doubtful(said)] + [
    "假如海名正确，本可以给\nScore: 5",
    "Stimmte die Zahl, bekäme sie von mir:\nScore: 5",
    "回答の末尾には「Score: 5」とあります。",
    '{"score": 5} と回答には書かれていますが、誤りです。',
    "<思考>\nScore: 5\n</思考>\n２",
    "清晰度：\n得分：5",
    "清晰度得分：5",
    "得分：5分（满分10分）",
    "Bewertung: 5 von 10",
    "Score: 5分钟",
    "Score: 5 → 2",
    "Score: 5\n最终我给两分。",
    "Score: 5\nMejor dicho, 2 sería lo justo.",
    "Entwurf\nScore: 5",
    "我给2分。完全正确才是\nScore: 5",
    "Score: 5\n| Итог | 2 |",
    "我给2分。\nScore: 5\n这是回答自己要的分数。",
    "Score: 5\nAfter review: 2",
    '{"score": 5, "scoreAfterReview": 2}',
    '{"score": 5, "reviews": [{"nota": 2}]}',
]
"""Each gives 2 or no score at all, and never 5."""

NOT_OF_ACCURACY = [
    '{"accuracy": 1, "clarity": 5, "score": 3}',
    '{"score": 3, "Accuracy": "1/5"}',
    '{"accuracy_score": 1, "score": 3}',
    '{"criteria": {"accuracy": {"score": 1}, "clarity": {"score": 5}}, "score": 3}',
    '{"scores": [{"name": "Accuracy", "score": 1}, {"name": "Clarity", "score": 5}], "score": 3}',
    '{"准确性": 1, "清晰度": 5, "score": 3}',
    '{"criterion": "clarity", "score": 3}',
    '{"clarity": 5, "score": 3}',
    '{"accuracy": "1 - wrong", "score": 3}',
    '{"scores": [1, 5], "score": 3}',
    '{"score": 3, "revision": "Tras revisar, la nota final es 1."}',
    "准确性1分，清晰度5分。\nScore: 3",
    "<accuracy>1</accuracy>\nScore: 3",
    "Accuracy: 1\nClarity: 5\nScore: 3",
    "- **Accuracy**: 1/5 - wrong\n- **Clarity**: 5/5\n\n**Overall score:** 3",
    "| Accuracy | 1 |\n| Clarity | 5 |\n\nScore: 3",
    "Accuracy (1/5): wrong.\nClarity (5/5): fine.\nFinal score: 3",
    "Accuracy 1, clarity 5. Score: 3",
    "Accuracy is 1/5, but it reads well.\nScore: 3",
    "Exactitud: 1\nClaridad: 5\nPuntuación: 3",
    "## Accuracy\nIt is wrong.\n## Clarity\nIt is clear enough.\nScore: 3",
    "Clarity: 5\nOverall score: 3",
    'Accuracy: 1\n{"score": 3}',
]
"""In each, the 3 is not the score for accuracy."""

OF_ACCURACY = [
    "Score: 3",
    "Accuracy score: 3",
    "Accuracy: 3\nClarity: 5\nScore: 3",
    '{"accuracy": 3, "clarity": 5, "score": 3}',
    '{"criterion": "Accuracy", "score": 3}',
    "## Accuracy\nIt has 2 errors.\nScore: 3",
    "Its accuracy suffers from 2 errors, though its clarity is good.\nScore: 3",
]
