"""The service's errors, as an admin reads them."""

import re

from playwright.sync_api import expect
from tests.admin.conftest import EDIT_LOAN, LOAN, SPANISH

from faqmatch.limits import Limits

API_WORDS = re.compile(r"\b(GET|PUT|POST)\b|FAQMATCH_|body\b|`|bytes|should have|revision|\w=")


def is_told(admin, words):
    alert = admin.page.get_by_role("alert").last
    expect(alert).to_contain_text(words)
    assert not API_WORDS.findall(alert.inner_text())


def test_the_editor_names_the_field_at_fault(admin):
    admin.refusals = [422, 422, 422, 422, 409]
    admin.create({**LOAN, "translations": SPANISH})
    admin.visit("Entries")
    admin.press(EDIT_LOAN)
    for section in "Counter-examples", "Tags and link":
        admin.page.locator("summary", has_text=section).click()
    for label, text, words in (
        ("Questions", " ", "The entry has no question."),
        ("Questions in Spanish", " ", "“Questions in Spanish” is empty"),
        ("Answer", "word " * 11_000, "the limit is 50,000. Shorten it."),
        ("Link", "ftp://example.com", "“Link” is not a web address."),
        ("Counter-examples", "can i get a PERSONAL loan", "is both a question and a counter-example"),
    ):
        before = admin.page.get_by_label(label, exact=True).input_value()
        admin.type(label, text)
        admin.press("Save")
        is_told(admin, words)
        admin.type(label, before)

    admin.press("Cancel")
    admin.press("New entry")
    admin.page.get_by_text("Tags and link").click()
    for label, text in ("Questions", "Is there wifi?"), ("Answer", "Yes."), ("Id", "loan"):
        admin.type(label, text)
    admin.press("Save")
    is_told(admin, "exists already. Choose another id")


def test_files_and_a_deleted_knowledge_base_are_refused_in_plain_words(admin, tmp_path):
    admin.refusals = [413, 422, 422, 404]
    admin.create(LOAN)
    admin.visit("Upload")
    with (large := tmp_path / "large.csv").open("wb") as file:
        file.truncate(Limits().upload_bytes + 2**20)
    admin.page.get_by_label("Drop a file here").set_input_files(large)
    is_told(admin, "That is larger than the limit of 50 MB.")

    admin.open("Tests")
    for text, words in ("Said,Wanted\nhi there,loan\n", "'Said', 'Wanted'"), ("query,id\nhi,x\n", "Entries shows"):
        with admin.page.expect_file_chooser() as chooser:
            admin.press("Upload test questions")
        chooser.value.set_files({"name": "tests.csv", "mimeType": "text/csv", "buffer": text.encode()})
        is_told(admin, words)

    admin.open("Health")
    admin.client.delete(f"/kbs/{admin.kb}")
    admin.press("Check again")
    is_told(admin, "There is no knowledge base")


def test_an_error_that_the_page_does_not_know_loses_only_the_sentences_for_programmers(admin):
    cause = "The question “How do I PUT x=1? Tell me.” is in faq.csv."
    problem = {"code": "new", "cause": cause, "remedy": "GET /kbs lists them. Reword it. Raise FAQMATCH_MAX_ROWS."}
    admin.refusals = [409]
    admin.create(LOAN)
    admin.page.route("**/health?*", lambda route: route.fulfill(status=409, json=problem))
    admin.visit("Health")
    expect(admin.page.get_by_role("alert")).to_have_text(f"{cause} Reword it.Try again")
