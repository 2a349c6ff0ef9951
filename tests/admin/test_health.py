"""The fix that comes with each finding of the health check, and the test questions."""

import sqlite3
from contextlib import closing

from playwright.sync_api import expect
from tests.admin.conftest import CARD, HOURS, LOAN
from tests.servers import EXAMPLES


def test_each_finding_comes_with_a_fix(admin):
    rival = {"id": "rival", "questions": ["i have lost my card!"], "answer": "Ring us."}
    sections = "Yes, from £1,000.\n\n## Can I repay it early?\nYes, at any time and with no fee."
    admin.create(CARD, rival, {**LOAN, "answer": sections}, {**HOURS, "prompts": [{"text": "Map", "id": "gone"}]})
    admin.visit("Health")
    findings = ["Conflicting answers", "Prompt that leads nowhere", "Answer to several questions"]
    expect(admin.page.locator("article h2")).to_have_text(findings)

    admin.press("Merge…")
    admin.page.get_by_role("radio", name="I have lost my card", exact=True).check()
    admin.press("Merge")
    expect(admin.page.locator("article h2")).to_have_text(findings[1:])
    admin.press("Remove the prompt")
    expect(admin.page.locator("article h2")).to_have_text(findings[2:])
    admin.press("Split…")
    admin.press("Split")
    admin.sees("No problems found")
    answers = {entry["questions"][0]: entry["answer"] for entry in admin.api("GET", "/entries")["entries"]}
    assert (answers["I have lost my card"], answers["Can I get a personal loan?"]) == (CARD["answer"], LOAN["answer"])
    assert answers["Can I repay it early?"] == "Yes, at any time and with no fee."
    admin.undo()
    assert admin.entry("loan")["answer"] == sections


def test_test_questions_are_added_edited_and_deleted(admin):
    def stored():
        return {one["query"]: one["ids"] for one in admin.api("GET", "/queries")["queries"]}

    admin.create()
    admin.api("POST", "/queries", json={"queries": [{"query": "when do you open", "ids": ["hours"]}]})
    admin.api("DELETE", "/entries/hours")
    admin.visit("Tests")
    admin.sees("Not counted: its entry is deleted")
    admin.press("New test question")
    admin.type("Question", "can I borrow for a car")
    admin.press("Choose Can I get a personal loan?")
    admin.press("Save")
    admin.sees("2 test questions, of which Quality counts 1.")
    admin.press("Edit when do you open")
    admin.type("Question", "when do you close")
    admin.press("No entry fits")
    admin.press("Save")
    admin.sees("2 test questions, of which Quality counts 2.")
    admin.press("Delete can I borrow for a car")
    admin.sees("1 test question,")
    admin.undo()
    assert stored() == {"can I borrow for a car": ["loan"], "when do you close": []}


def test_the_confidence_is_chosen_on_uploaded_test_questions(admin):
    admin.import_bank()
    admin.api("PATCH", json={"verifier": None, "threshold": 0.7})
    admin.visit("Tests")
    with admin.page.expect_file_chooser() as chooser:
        admin.press("Upload test questions")
    chooser.value.set_files(EXAMPLES / "bank.queries.csv")
    admin.sees("Added or changed")
    admin.open("Quality")
    admin.page.get_by_role("slider").press("ArrowRight")
    for key in ("Tab", "Enter"):
        admin.page.keyboard.press(key)
    admin.sees("An answer now needs a confidence of 71%.")
    figures = admin.api("POST", "/evaluate", json={})
    assert figures["threshold"] == 0.71
    expect(admin.page.locator(".tiles").last).to_contain_text(f"Questions answered rightly{figures['coverage']:.0%}")


def test_entries_with_one_answer_and_reworded_questions_are_duplicates(admin):
    questions = "How do I get a refund?", "Can I have my money back?"
    admin.create(*({"questions": [one], "answer": "Send it back within 30 days."} for one in questions))
    admin.visit("Health")
    expect(admin.page.locator("article h2")).to_have_text(["Duplicate"])


def test_a_confidence_from_before_an_upgrade_is_listed_until_it_is_kept(admin, database_file):
    admin.create(LOAN, threshold=0.8)
    with closing(sqlite3.connect(database_file)) as database, database:
        database.execute("UPDATE kbs SET has_old_threshold = 1 WHERE name = ?", [admin.kb])
    admin.visit("Health")
    admin.sees("chosen for the matching of an earlier release")
    admin.press("Keep it")
    admin.sees("No problems found")
    assert admin.api("GET")["threshold"] == 0.8
