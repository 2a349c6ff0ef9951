"""Telling a question from other text, and from the labels that documents put round it."""

import re

_MARK = re.compile(r"[?？؟][\W_]*(?:\([^()]*\)\W*)?$")
_NUMBER = r"\d{1,3}(?:\.\d{1,3})*"
QUESTION_LABEL = re.compile(
    rf"(?:(?:Q|Question|Frage|Pregunta|Pergunta|Domanda|Vraag|Вопрос|问|問)\s?(?:{_NUMBER})?\s?(?:[:：)]|[.．](?![^\W\d]\.)|\s[-–—]\s)"
    rf"|Q{_NUMBER}\s)\s*",
    re.IGNORECASE,
)
ANSWER_LABEL = re.compile(
    r"\A(?:> ?|[-*+] )?(\*\*|__|\*|_|)(?:A|Ans|Answer|Antwort|Respuesta|Resposta|Réponse|Risposta|Antwoord|Ответ|答)"
    rf" ?(?:{_NUMBER})? ?(?:[:：]\1|\1[:：]|\.\1(?=\s)(?![\s\S]*\n\W*B\.)|[:：](?=.*\1))\s*",
    re.IGNORECASE,
)
_NUMBERING = re.compile(rf"(?:{_NUMBER}[.)]\s+|\d+(?:\.\d+)+\s+(?=[A-Z])|\d{{1,3}}、)")


def asks(text: str) -> bool:
    return bool(_MARK.search(text[-200:]))


def bare_question(text: str) -> str:
    """One line, without "Q:" or "3."."""
    text = " ".join(text.split())
    for prefix in _NUMBERING, QUESTION_LABEL:
        if found := prefix.match(text):
            text = text[found.end() :]
    return text
