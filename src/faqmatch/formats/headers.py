"""What a header means, in any letter case, in the plural and in common languages. JSON and YAML keys count too."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

CERTAIN, COMPOUND, POSSIBLE = range(3)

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
    ("phrasing", CERTAIN): """phrasing paraphrase utterance pattern example variant variation alternate alternative
        alias aliases trainingphrase trainingexample exampleutterance sampleutterance altquestion alternatequestion
        alternativequestion similarquestion questionvariant questionvariation otherquestion samplequestion
        examplequestion alternatephrasing alternativephrasing 相似问 相似问题""",
    ("id", CERTAIN): "id qid qnaid faqid entryid questionid identifier uid uuid kennung identifiant",
    ("intent", CERTAIN): "intent intentname tag",
    ("metadata", CERTAIN): "metadata meta",
    ("enabled", CERTAIN): "enabled active isactive isenabled",
    ("counter_example", CERTAIN): "counterexample",
}
# "Question type" and "Answer date" are about the question or the answer, not the thing itself.
_ABOUT = """id type category topic group class tag no nr num number count date time at by author score vote rating
    length url link source status language lang code key order image file suggested related is has"""


class Meaning(NamedTuple):
    role: str
    doubt: int  # among headers of one role, the least doubtful wins
    stem: str  # shared by "Question 1" and "question2"


@lru_cache(maxsize=1024)
def meaning(header: str) -> Meaning | None:
    if len(header) > 60:
        return None
    words = header_words(re.sub(r"\(.*\)|\[.*\]", "", header) or header)
    stem = "".join(words)
    if header.rstrip().endswith(("?", "？")) and stem not in ("question", "active", "enabled"):
        return None
    for spelling in (stem, stem.removesuffix("s")) if len(stem) > 2 else (stem,):
        if spelling in _KNOWN:
            return Meaning(*_KNOWN[spelling], spelling)
    if 1 < len(words) <= 3 and _ABOUT_WORDS.isdisjoint(words):
        roles = {_KNOWN.get(spelling) for word in words if len(word) > 3 for spelling in (word, word.removesuffix("s"))}
        for role, other in ("question", "answer"), ("answer", "question"):
            if (role, CERTAIN) in roles and (other, CERTAIN) not in roles:
                return Meaning(role, COMPOUND, stem)
    return None


def header_words(header: str) -> list[str]:
    """Its words, without case, accents, digits and punctuation."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", header)
    letters = unicodedata.normalize("NFKD", spaced.casefold().replace("ı", "i"))
    return re.findall(r"[^\W\d_]+", "".join(char for char in letters if unicodedata.category(char)[0] != "M"))


def plain(header: str) -> str:
    """The header in a form that compares equal however it was cased or spaced."""
    return re.sub(r"[\W_]+", "", header.casefold())


_KNOWN = {"".join(header_words(word)): role for role, words in _VOCABULARY.items() for word in words.split()}
_ABOUT_WORDS = frozenset(_ABOUT.split())
