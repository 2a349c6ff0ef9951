import json
import shutil

import pytest
from tests.servers import EXAMPLES, FIXTURES

from faqmatch import Matcher
from faqmatch.entries import Entry, Translation
from faqmatch.kb_settings import SMALL_ENCODER
from faqmatch.service.files import read_labelled_queries
from faqmatch_index.hub import locate
from faqmatch_index.model_folder import SPEC


@pytest.fixture(scope="module")
def german():
    return Matcher.from_file(EXAMPLES / "bank.de.csv", language="de")


def test_the_example_works_in_german(german):
    results = [(one.ids, german.match(one.query)) for one in read_labelled_queries(EXAMPLES / "bank.de.queries.csv")]
    answered = [result.match.id in ids for ids, result in results if result.match]
    assert answered.count(True) >= 27 and answered.count(False) <= 3
    assert all(result.calibrated and (ids or not result.match) for ids, result in results)


@pytest.fixture(scope="module")
def translated():
    stolen = ["My card was stolen", "Someone stole my card", "A thief took my card", "My bank card got stolen"]
    learned = ("Meine Karte wurde mir in Zwickau gestohlen",)
    questions = {
        "card": (["I have lost my card", *stolen, *learned], "Ich habe meine Karte verloren"),
        "login": (["I need help with logging in"], "Online Banking Login Support"),
        "phone": (["Can I pay with my phone?", "How do I set up Apple Pay?"], "Kann ich mit dem Handy bezahlen?"),
        "transfer": (["How long does a transfer take?"], "Wie lange dauert eine Überweisung?"),
    }
    entries = [
        Entry(
            name,
            tuple(english),
            f"About {name}.",
            learned=learned if name == "card" else (),
            translations={"de": Translation((german,), f"Über {name}.")},
        )
        for name, (english, german) in questions.items()
    ]
    return Matcher(entries, languages=["de"])


@pytest.mark.parametrize(
    ("query", "wanted", "language", "answer"),
    [
        ("Online Banking Login Support", None, "de", "Über login."),
        ("Support Online Banking Login", None, "de", "Über login."),
        ("help me to log in", None, "en", "About login."),
        ("Karte verloren", None, "de", "Über card."),
        ("Wie kann ich Apple Pay einrichten?", None, "de", "Über phone."),
        ("Meine Bankkarte wurde mir im Zug gestohlen", None, "de", "Über card."),
        ("Meine Karte wurde mir in Zwickau gestohlen", None, "de", "Über card."),
        ("lost card", None, "en", "About card."),
        ("wann ist das Geld beim Empfänger angekommen", None, "de", "Über transfer."),
        ("when will the money that I sent arrive", None, "en", "About transfer."),
        ("lost card", "de", "de", "Über card."),
        ("Karte verloren", "fr", "en", "About card."),
    ],
)
def test_the_answer_is_in_the_wanted_language_or_else_in_that_of_the_closest_phrasing(
    translated, query, wanted, language, answer
):
    best = translated.match(query, language=wanted).candidates[0]
    assert (best.language, best.answer) == (language, answer)


def test_a_script_without_spaces_matches(german, matcher_of):
    matcher = matcher_of(
        {"password": "如何重置密码？", "hours": "营业时间是几点？", "lost": "我的卡丢了"}, language="zh"
    )
    result = matcher.match("我想重置我的密码")
    assert result.match.id == "password" and result.match.scores.soft_cardinality > 0.3


def test_english_guards_are_off_in_other_languages_and_numbers_still_count(german, matcher_of):
    questions = {"arrived": "My order has arrived", "fault": "Was bedeutet Fehler E104?"}
    assert matcher_of(questions, verifier=None).match("My order has not arrived").reason == "negation"
    matcher = matcher_of(questions, language="de")
    assert matcher.match("My order has not arrived", explain=True).explain["candidates"][0]["objection"] is None
    assert matcher.match("Was bedeutet Fehler E999?").reason == "other_number"


def test_the_multilingual_verifier_holds_back_opposites_and_lets_rewordings_through(matcher_of):
    questions = {"on": "Wie aktiviere ich meine Karte?", "park": "Wo kann ich parken?"}
    matcher = matcher_of(questions, language="de", verifier="multilingual")
    opposites = matcher.match_many(["Wie deaktiviere ich meine Karte?", "Wie sperre ich meine Karte?"], explain=True)
    assert [result.reason for result in opposites] == ["contradiction"] * 2
    assert list(opposites[0].explain["candidates"][0]["verifier"]) == ["contradiction"]
    assert matcher.match("Wie kann ich meine Karte aktivieren?").match.id == "on"


def test_weights_go_by_what_a_model_is_and_not_by_its_name(tmp_path):
    folder = shutil.copytree(locate(SMALL_ENCODER, "encoder"), tmp_path / "model")
    (folder / SPEC).write_text(json.dumps(json.loads((folder / SPEC).read_text()) | {"name": "our own"}))
    for encoder, is_fitted in ((str(folder), True), ("ibm-granite/granite-embedding-30m-english", False)):
        result = Matcher.from_file(FIXTURES / "bank.csv", encoder=encoder).match("i lost my card")
        assert (result.calibrated, result.match.id) == (is_fitted, "card-lost")
