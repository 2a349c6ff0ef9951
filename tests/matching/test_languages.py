import json
import shutil
from dataclasses import replace

import pytest
from tests.servers import EXAMPLES, FIXTURES

from faqmatch import Matcher
from faqmatch.entries import Entry, Translation
from faqmatch.kb_settings import SMALL_ENCODER
from faqmatch.service.files import read_faq, read_labelled_queries
from faqmatch_index.hub import locate
from faqmatch_index.model_folder import SPEC


@pytest.fixture(scope="module")
def german():
    return Matcher.from_file(EXAMPLES / "bank.de.csv")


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


def test_every_language_is_checked_for_near_misses_with_no_setting():
    entries = [
        Entry("open", ("Wie eröffne ich ein Konto?",), "Laden Sie die App herunter und zeigen Sie Ihren Ausweis."),
        Entry("on", ("Wie aktiviere ich meine Karte?",), "Tippen Sie in der App auf Karte und dann auf Aktivieren."),
        Entry("park", ("Wo kann ich parken?",), "Hinter der Filiale gibt es zehn Parkplätze für unsere Kunden."),
    ]
    matcher = Matcher(entries)
    near_misses = ["Wie schließe ich ein Konto?", "Wie deaktiviere ich meine Karte?", "Wo kann ich tanken?"]
    assert [result.match for result in matcher.match_many(near_misses)] == [None] * 3
    rewordings = matcher.match_many(["ich möchte ein Konto aufmachen", "Karte freischalten, wie geht das?"])
    assert [(result.match.id, result.match.language) for result in rewordings] == [("open", "de"), ("on", "de")]


def test_a_translation_changes_nothing_for_english_queries():
    entries = read_faq(FIXTURES / "bank.csv").entries
    german = {"de": Translation(("Ich habe meine Karte verloren",), "Wir sperren sie sofort.")}
    translated = Matcher(replace(one, translations=german) if one.id == "card-lost" else one for one in entries)
    queries = ["I have found my card", "lost card", "my card got stolen on the bus", "iban", "overdraft fees"]
    for before, after in zip(Matcher(entries).match_many(queries), translated.match_many(queries), strict=True):
        assert after == before.model_copy(update={"request_id": after.request_id})
    assert translated.match("meine Karte ist weg").candidates[0].answer == "Wir sperren sie sofort."


def test_in_doubt_the_answer_is_in_the_language_of_the_turn_before(translated):
    turns = [None, {"previous_query": "Wie lange dauert eine Überweisung ins Ausland?"}]
    assert [translated.match("iPhone?", context=one).candidates[0].language for one in turns] == ["en", "de"]


def test_weights_go_by_what_a_model_is_and_not_by_its_name(tmp_path):
    folder = shutil.copytree(locate(SMALL_ENCODER, "encoder"), tmp_path / "model")
    (folder / SPEC).write_text(json.dumps(json.loads((folder / SPEC).read_text()) | {"name": "our own"}))
    for encoder, is_fitted in ((str(folder), True), ("ibm-granite/granite-embedding-30m-english", False)):
        result = Matcher.from_file(FIXTURES / "bank.csv", encoder=encoder).match("i lost my card")
        assert (result.calibrated, result.match.id) == (is_fitted, "card-lost")
