"""Telling a question from other text, and from the labels that documents put round it."""

import re

_MARK = re.compile(r"[?？؟][\W_]*(?:\([^()]*\)\W*)?$")
_OPENING = re.compile(
    r"(?:how|what|why|when|where|which|who|can|cannot|unable|error|is|are|does|i|my)\b|.*[?？؟]", re.IGNORECASE
)
_NUMBER = r"\d{1,3}(?:\.\d{1,3})*"
NUMBERING = re.compile(
    rf"""(?:{_NUMBER}[.)]|[(\[]{_NUMBER}[)\]]|(?:\#|FAQ\ \#?){_NUMBER}[.:]?)\s+
    |(?:\d+(?:\.\d+)+|\d{{1,2}}(?::|\ [-–—]))\s+(?=[A-Z])  # not "3.11 is out" or "404: Not found"
    |\d{{1,3}}(?:、|[.．](?=[\u3040-\ud7af]|[A-Z][a-z]))""",
    re.VERBOSE,
)
_AFTER_THE_MARK = re.compile(r"(?<=[?？]) ?[:+¶›»▼]$")  # Accordions and permalinks add these signs.
_QUESTION_WORD = "Q|Que|Ques|Question|Frage|Pregunta|Pergunta|Domanda|Vraag|Вопрос|问|問"
_ANSWER_WORD = "A|Ans|Answer|Antwort|Respuesta|Resposta|Réponse|Risposta|Antwoord|Ответ|答"

QUESTION_LABEL = re.compile(
    rf"""(?:Q\.{_NUMBER}[.:)]?\s|(?:{_QUESTION_WORD})\s?(?:{_NUMBER})?\s?(?:[:：)]|[.．](?![^\W\d]\.)|\s[-–—]\s)
    |Q{_NUMBER}\s|\[Q\]:?
    |P:\s|F:\s(?=.*\?))\s*  # pregunta, and Frage, which without a question mark is a drive""",
    re.IGNORECASE | re.VERBOSE,
)
LABEL_ALONE = re.compile(rf"(?=\w\w)(?:{_QUESTION_WORD}|{_ANSWER_WORD}) ?(?:{_NUMBER})?:?", re.IGNORECASE)
# This matches the label of a folded part of an answer, such as "Click to expand".
FOLD_LABEL = re.compile(
    r"[^\w<]*(?:(?:click|tap|show|see|view|reveal|expand)\b[^?<]{0,30}|(?:answer|solution|details|example)s?[^\w<]*)",
    re.IGNORECASE,
)


def _answer_label(words: str) -> re.Pattern[str]:
    return re.compile(
        rf"""\A(?:>\ ?|[-*+]\ |\#+\ )?(?P<emphasis>\*\*|__|\*|_|)
        (?:\[A\]:?(?P=emphasis)\s|(?:{words})\ ?(?:{_NUMBER})?\ ?(?:
            [:：](?:-(?=\s))?(?P=emphasis)|(?P=emphasis)[:：]|[:：](?=.*(?P=emphasis))
            |(?:[.)](?P=emphasis)|(?P=emphasis)(?:[.)]|\ [-–—]))(?=\s)(?![\s\S]*\n\W*B\ ?[-.)*])  # not a list A, B, C
        ))\s*""",
        re.IGNORECASE | re.VERBOSE,
    )


ANSWER_LABEL = _answer_label(_ANSWER_WORD)
PAIRED_ANSWER_LABEL = _answer_label(f"{_ANSWER_WORD}|R")  # "R:" is a label only after a labelled question.


def asks(text: str) -> bool:
    return bool(_MARK.search(text[-200:]))


def may_ask(text: str) -> bool:
    """Also accept what only opens like a question or a complaint, such as "How to pay" or "My card is lost"."""
    return bool(_OPENING.match(text))


def bare_question(text: str) -> str:
    """Put a question on one line, without a label such as "Q:" or a number."""
    text = " ".join(text.split())
    for prefix in NUMBERING, QUESTION_LABEL:
        if found := prefix.match(text):
            text = text[found.end() :]
    return _AFTER_THE_MARK.sub("", text)
