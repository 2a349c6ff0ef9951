"""Telling a question from other text, and from the labels that documents put round it."""

import re

_MARK = re.compile(r"[?？؟][\W_]*(?:\([^()]*\)\W*)?$")
_OPENING = re.compile(r"(?:how|what|why|when|where|which|who|can|is|are|does|i|my)\b|.*[?？؟]", re.IGNORECASE)
_NUMBER = r"\d{1,3}(?:\.\d{1,3})*"
_NUMBERING = re.compile(rf"{_NUMBER}[.)]\s+|\d+(?:\.\d+)+\s+(?=[A-Z])|\d{{1,3}}(?:、|[.．](?=[\u3040-\ud7af]))")
_QUESTION_WORD = "Q|Question|Frage|Pregunta|Pergunta|Domanda|Vraag|Вопрос|问|問"
_ANSWER_WORD = "A|Ans|Answer|Antwort|Respuesta|Resposta|Réponse|Risposta|Antwoord|Ответ|答"

QUESTION_LABEL = re.compile(
    rf"""(?:(?:{_QUESTION_WORD})\s?(?:{_NUMBER})?\s?(?:[:：)]|[.．](?![^\W\d]\.)|\s[-–—]\s)
    |Q{_NUMBER}\s|\[Q\]:?
    |[PF]:\s(?=.*\?))\s*  # pregunta, Frage: without a question mark these are drives""",
    re.IGNORECASE | re.VERBOSE,
)
LABEL_ALONE = re.compile(rf"(?=\w\w)(?:{_QUESTION_WORD}|{_ANSWER_WORD}) ?(?:{_NUMBER})?:?", re.IGNORECASE)


def _answer_label(words: str) -> re.Pattern[str]:
    return re.compile(
        rf"""\A(?:>\ ?|[-*+]\ |\#+\ )?(?P<emphasis>\*\*|__|\*|_|)
        (?:\[A\]:?(?P=emphasis)\s|(?:{words})\ ?(?:{_NUMBER})?\ ?(?:
            [:：](?P=emphasis)|(?P=emphasis)[:：]|[:：](?=.*(?P=emphasis))
            |(?:[.)](?P=emphasis)|(?P=emphasis)(?:[.)]|\ [-–—]))(?=\s)(?![\s\S]*\n\W*B\ ?[-.)*])  # not a list A, B, C
        ))\s*""",
        re.IGNORECASE | re.VERBOSE,
    )


ANSWER_LABEL = _answer_label(_ANSWER_WORD)
PAIRED_ANSWER_LABEL = _answer_label(f"{_ANSWER_WORD}|R")  # "R:" is a label after "Q:", and elsewhere a language


def asks(text: str) -> bool:
    return bool(_MARK.search(text[-200:]))


def may_ask(text: str) -> bool:
    """Weaker than `asks`: "How to pay", "My card is lost." and "Why? It was fine." """
    return bool(_OPENING.match(text))


def bare_question(text: str) -> str:
    """One line, without "Q:" or "3."."""
    text = " ".join(text.split())
    for prefix in _NUMBERING, QUESTION_LABEL:
        if found := prefix.match(text):
            text = text[found.end() :]
    return text
