"""The example shows what a real FAQ can do: long answers, prompts and a translation."""

import pytest
from tests.servers import EXAMPLES

from faqmatch import Matcher

KB = "/kbs/default"


def upload(client, name, **options):
    files = {"file": (name, (EXAMPLES / name).read_bytes())}
    return client.post(f"{KB}/import", params=options, files=files).raise_for_status().json()


def match(client, query, **options):
    return client.post("/match", json={"query": query, **options}).json()["match"]


@pytest.fixture
def example(start):
    client = start()
    assert upload(client, "bank.csv")["warnings"] == []
    return client


def test_it_shows_the_english_defaults_a_passage_and_a_prompt(example):
    settings = example.get(KB).json()["settings"]
    assert (settings["verifier"], settings["languages"]) == ("local", [])
    assert match(example, "do you have a sign language interpreter?")["passage"].startswith("If you are deaf")
    prompt = match(example, "Can I get a personal loan?")["prompts"][0]
    assert match(example, prompt["text"], context={"previous_id": "loan"})["id"] == prompt["id"]


def test_the_german_file_translates_it_and_its_export_is_matched_alike_with_no_server(example, tmp_path):
    assert upload(example, "bank.de.csv", language="de")["translated_into"] == "de"
    served = match(example, query := "ich habe meine Bankkarte verloren")
    assert (served["id"], served["language"]) == ("card-lost", "de")
    (tmp_path / "both.csv").write_bytes(example.get(f"{KB}/export", params={"format": "csv"}).content)
    assert Matcher.from_file(tmp_path / "both.csv").match(query).match.model_dump(mode="json") == served
