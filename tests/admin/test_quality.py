"""The review, the report, and the test questions that fail."""

from playwright.sync_api import expect
from tests.admin.conftest import CARD, HOURS

DELIVERY = "What does delivery cost?"
VARIANTS = [
    {"id": name, "questions": [DELIVERY], "answer": f"The price in {name}.", "metadata": {"country": name}}
    for name in ("de", "uk")
]


def test_answers_are_reviewed_with_one_key_each(admin):
    admin.create()
    results = admin.customers_ask(*[CARD["questions"][0]] * 21)
    for result in results[:19]:
        admin.api("POST", "/review", json={"request_id": result["request_id"], "right": True})
    admin.visit("Review")
    admin.sees(CARD["answer"])
    admin.sees("Review 1 more answer")
    admin.is_accessible()
    admin.page.keyboard.press("w")
    admin.sees("was called wrong.")
    expect(admin.page.locator(".tiles")).to_contain_text("Answers that are right95%")
    admin.undo()
    for reviewed in (20, 21):
        expect(admin.page.locator("[aria-busy]")).to_have_count(0)
        admin.page.keyboard.press("r")
        expect(admin.page.locator(".tiles")).to_contain_text(f"Answers reviewed{reviewed}Wrong0")
    admin.sees("No answer is waiting")
    admin.sees("meets it. That is 71% sure, so review more.")


def test_a_viewer_sees_the_report_alone_and_can_print_it(admin):
    admin.create()
    results = admin.customers_ask(HOURS["questions"][0], "do you sell <b>gold</b> bars")
    admin.client.post("/feedback", json={"kb": admin.kb, "request_id": results[0]["request_id"], "helpful": False})
    admin.sign_in(admin.client.post("/keys", json={"name": "lead", "role": "viewer", "kb": admin.kb}).json()["key"])
    expect(admin.page.locator(".ranking bdi")).to_have_text(["do you sell <b>gold</b> bars", HOURS["questions"][0]])
    expect(admin.page.locator("nav a")).to_have_text(["Report"])
    admin.is_accessible()
    admin.page.emulate_media(media="print")
    expect(admin.page.locator(".sidebar")).to_be_hidden()
    expect(admin.page.locator(".chart")).to_be_visible()


def test_a_test_question_has_an_audience_and_quality_says_why_it_fails(admin):
    admin.create(*VARIANTS)
    admin.api("POST", "/queries", json={"queries": [{"query": DELIVERY, "ids": ["de"], "filters": {"country": "uk"}}]})
    admin.visit("Quality")
    admin.sees("Wrong answer")
    admin.sees("For country: uk")
    admin.is_accessible()
    admin.open("Tests")
    admin.press(f"Edit {DELIVERY}")
    admin.type("Asked with the tags", "country: de")
    admin.type("Previous message", "Hello")
    admin.press("Save")
    admin.sees("After “Hello”")
    admin.open("Quality")
    admin.sees("No test question fails.")
