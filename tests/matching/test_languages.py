import json
import shutil
import subprocess

import pytest
from tests.servers import EXAMPLES, FAQMATCH, FIXTURES

from faqmatch import Matcher
from faqmatch.kb_settings import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from faqmatch.service.files import read_labelled_queries
from faqmatch_index.hub import locate
from faqmatch_index.model_folder import SPEC, ModelError


@pytest.fixture(scope="module")
def german():
    """It holds the multilingual encoder for the other tests too."""
    try:
        locate(MULTILINGUAL_ENCODER, "encoder")
    except ModelError:
        subprocess.run([*FAQMATCH, "export-model", MULTILINGUAL_ENCODER], check=True)
    return Matcher.from_file(EXAMPLES / "bank.de.csv", language="de")


def test_the_example_works_in_german(german):
    results = [(one.ids, german.match(one.query)) for one in read_labelled_queries(EXAMPLES / "bank.de.queries.csv")]
    answered = [result.match.id in ids for ids, result in results if result.match]
    assert sum(answered) >= len(results) / 3 and sum(answered) >= 0.85 * len(answered)
    assert all(result.calibrated and (ids or not result.match) for ids, result in results)


def test_a_script_without_spaces_matches(german, matcher_of):
    matcher = matcher_of(
        {"password": "如何重置密码？", "hours": "营业时间是几点？", "lost": "我的卡丢了"}, language="zh"
    )
    result = matcher.match("我想重置我的密码")
    assert result.match.id == "password" and result.match.scores.soft_cardinality > 0.3


def test_english_guards_are_off_in_other_languages_and_numbers_still_count(german, matcher_of):
    questions = {"arrived": "My order has arrived", "fault": "Was bedeutet Fehler E104?"}
    assert matcher_of(questions).match("My order has not arrived").reason == "negation"
    matcher = matcher_of(questions, language="de")
    assert matcher.match("My order has not arrived", explain=True).explain["candidates"][0]["objection"] is None
    assert matcher.match("Was bedeutet Fehler E999?").reason == "other_number"


def test_an_encoder_with_no_fitted_weights_is_not_called_calibrated(tmp_path):
    folder = shutil.copytree(locate(ENGLISH_ENCODER, "encoder"), tmp_path / "model")
    (folder / SPEC).write_text(json.dumps({"kind": "encoder", "name": "our own"}))
    result = Matcher.from_file(FIXTURES / "bank.csv", encoder=str(folder)).match("i lost my card")
    assert (result.calibrated, result.match.id) == (False, "card-lost")
