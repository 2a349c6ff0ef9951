"""What a column's heading or an object's key means, in any letter case, in the plural and in common languages."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

# How much doubt a heading leaves: "Answer", "Agent answer", "What we say" and "Text".
CERTAIN, COMPOUND, HINTED, POSSIBLE = range(4)

_QUESTION = """q question query frage fragen pregunta pergunta domanda domande vraag vragen fråga frågor spørgsmål
    spørsmål kysymys pytanie pytania otázka otázky kérdés întrebare soru sorular pertanyaan soalan câuhỏi swali вопрос
    вопросы питання запитання въпрос pitanje ερώτηση שאלה سؤال السؤال سوال پرسش प्रश्न सवाल প্রশ্ন คำถาม 问题 問題 问 質問
    질문 questão ques qn queries"""
_ANSWER = """a ans answer response reply replies antwort antworten respuesta resposta réponse risposta risposte antwoord
    antwoorden svar vastaus odpowiedź odpowiedzi odpověď odpovědi odpoveď válasz răspuns cevap cevaplar yanıt jawaban
    jawapan câutrảlời trảlời jibu ответ ответы відповідь отговор odgovor απάντηση תשובה جواب الجواب إجابة الإجابة پاسخ
    उत्तर जवाब উত্তর คำตอบ 答案 回答 答 答え 답변 답"""
_VOCABULARY = {
    ("question", CERTAIN): _QUESTION,
    ("answer", CERTAIN): _ANSWER,
    ("question", POSSIBLE): """faq prompt title input instruction issue problem subject heading header inquiry enquiry
        request user human titel titre título 标准问 标准问题""",
    ("answer", POSSIBLE): """solution resolution output completion content body text description explanation bot
        assistant lösung solución inhalt contenu contenido suggestedanswer suggestedresponse suggestedreply""",
    ("phrasings", CERTAIN): """phrasing paraphrase utterance pattern example variant variation alternate alternative
        alias aliases trainingphrase trainingexample exampleutterance sampleutterance altquestion alternatequestion
        alternativequestion similarquestion questionvariant questionvariation otherquestion samplequestion
        examplequestion alternatephrasing alternativephrasing 相似问 相似问题""",
    ("id", CERTAIN): "id qid qnaid faqid entryid questionid identifier uid uuid kennung identifiant",
    ("intent", CERTAIN): "intent intentname tag",
    ("metadata", CERTAIN): "metadata meta privatemetadata",
    ("enabled", CERTAIN): "enabled active isactive isenabled",
    ("counter_example", CERTAIN): "counterexample",
    ("learned", CERTAIN): "learned",
    ("context_only", CERTAIN): "contextonly iscontextonly",
    ("translations", CERTAIN): "translations",
}
# "Question type" and "Answer date" are about the question or the answer, not the thing itself.
_ABOUT = """id type category topic group class tag no nr num number count date time at by author score vote rating
    length url link source status language lang code key order image file suggested related is has
    тип категория тема номер дата автор"""
_VERBS = {"question": "ask asks asked asking fragt", "answer": "say says tell tells respond sagen"}
_NOTES = """note notes comment comments remark remarks notiz notizen kommentar kommentare hinweis hinweise bemerkung
    bemerkungen anmerkung anmerkungen nota notas comentario comentarios observaciones remarque remarques commentaire
    commentaires commento commenti opmerking opmerkingen"""
_PRIVATE = "internal private confidential intern interne interner internes interna internas interno internos"
_WITH_LANGUAGE = re.compile(r"(\w{1,30})[ _.(\[-]{1,3}([a-z]{2,3})[)\]]?", re.IGNORECASE)
_CHANGE_OF_SCRIPT = "(?<=[a-zA-Z])(?=[\u2e80-\ud7af])|(?<=[\u2e80-\ud7af])(?=[a-zA-Z])"
_MAX_CHARS = 60


class Meaning(NamedTuple):
    role: str
    doubt: int  # Among the headings of one role, the least doubtful wins.
    stem: str  # "Question 1" and "question2" have the same stem.


def meaning(heading: str) -> Meaning | None:
    return _meaning(heading) if len(heading) <= _MAX_CHARS else None


@lru_cache(maxsize=1024)
def _meaning(heading: str) -> Meaning | None:
    words = heading_words(re.sub(r"[(（].*[)）]|\[.*\]", "", heading) or heading)
    stem = "".join(words)
    if heading.rstrip().endswith(("?", "？")) and stem not in ("question", "active", "enabled"):
        return None
    for spelling in (stem, stem.removesuffix("s")) if len(stem) > 2 else (stem,):
        if spelling in _KNOWN:
            return Meaning(*_KNOWN[spelling], spelling)
    named = [_KNOWN.get(word) for word in words]
    if len(words) > 1 and len(set(named)) == 1 and named[0]:  # This says the same in several languages.
        return Meaning(*named[0], stem)
    roles = set(_roles_named(words)) if len(words) <= 3 else set()
    if len(words) > 1 and len(roles) == 1 and not _among(words, _ABOUT) and not _among(words, _NOTES):
        return Meaning(roles.pop(), COMPOUND, stem)
    return None


def hint(heading: str) -> Meaning | None:
    """Read a heading in the author's own words, such as "What they ask" or "Our reply to the customer"."""
    words = heading_words(heading[:_MAX_CHARS])
    if not 1 < len(words) < 9 or heading.rstrip().endswith((".", "!")) or _among(words, _ABOUT) or is_notes(heading):
        return None
    roles = (_VERB_ROLES.get(word) or next(_roles_named([word]), None) for word in words)
    return next((Meaning(role, HINTED, "".join(words)) for role in roles if role), None)


def is_notes(heading: str) -> bool:
    """Whether the column may be for staff, and so must never be guessed to hold the answers."""
    return _among(heading_words(heading[:_MAX_CHARS]), f"{_NOTES} {_PRIVATE} staff draft")


def is_private(heading: str) -> bool:
    """Whether the heading says outright that customers must not see the column, as "Internal notes" does."""
    if not re.search("intern|private|confidential", heading[:_MAX_CHARS], re.IGNORECASE):
        return False
    words = heading_words(heading[:_MAX_CHARS])
    return _among(words, _PRIVATE) and (_among(words, _NOTES) or "answer" in _roles_named(words))


def with_language(heading: str, *, any_code: bool = False) -> tuple[str, str] | None:
    """The role and the language in "answer_de" or "Frage (DE)". Without `any_code`, "answer_id" has no language."""
    found = _WITH_LANGUAGE.fullmatch(heading.strip())
    if not found or not (sense := meaning(found[1])) or sense.doubt or sense.role not in ("question", "answer"):
        return None
    code = found[2].lower()
    return (sense.role, code) if any_code or (len(code) == 2 and not _among([code], f"{_ABOUT} md")) else None


def heading_words(heading: str) -> list[str]:
    """Split a heading into words, without case, accents, digits and punctuation."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|" + _CHANGE_OF_SCRIPT, " ", heading)
    letters = unicodedata.normalize("NFKD", spaced.casefold().replace("ı", "i"))
    return re.findall(r"[^\W\d_]+", "".join(char for char in letters if unicodedata.category(char)[0] != "M"))


def plain(heading: str) -> str:
    """The heading in a form that compares equal however it was cased or spaced."""
    return re.sub(r"[\W_]+", "", heading.casefold())


def _roles_named(words: list[str]) -> Iterator[str]:
    for word in words:
        # Outside English a word may also have the ending of a case, as "ответа" has.
        stems = [word, word.removesuffix("s")] if word.isascii() else [word, word[:-1], word[:-2]]
        for role in "question", "answer":
            if any(len(stem) > 3 and _KNOWN.get(stem) == (role, CERTAIN) for stem in stems):
                yield role


def _among(words: list[str], vocabulary: str) -> bool:
    return not word_set(vocabulary).isdisjoint(words)


@cache
def word_set(vocabulary: str) -> frozenset[str]:
    """A list of words, in the form that `heading_words` gives."""
    return frozenset("".join(heading_words(word)) for word in vocabulary.split())


_KNOWN = {"".join(heading_words(word)): role for role, words in _VOCABULARY.items() for word in words.split()}
_VERB_ROLES = {verb: role for role, verbs in _VERBS.items() for verb in verbs.split()}
