"""No typed work is lost: not to a colleague's change, and not to a stray key."""

import pytest
from playwright.sync_api import expect
from tests.admin.conftest import CARD, EDIT_LOAN, HOURS, LOAN, SPANISH


def edit_loan(admin, **fields):
    """Opens the editor, whose first save is going to meet a colleague's."""
    admin.refusals = [412]
    admin.create(CARD, HOURS, {**LOAN, **fields})
    admin.visit("Entries")
    admin.press(EDIT_LOAN)
    admin.sees("Edit the entry")


def colleague_writes(admin, **fields):
    admin.api("PUT", "/entries/loan", json={**LOAN, **fields})


def saved(admin):
    admin.press("Save")
    admin.sees("Saved “")
    return admin.entry("loan")


@pytest.mark.parametrize("remover", ["colleague", "admin"])
def test_a_translation_that_one_removes_and_the_other_rewrites_stays(admin, remover):
    rewritten = {"es": {**SPANISH["es"], "answer": "Claro que sí."}}
    edit_loan(admin, translations=SPANISH)
    admin.type("Questions", "Do you lend?")
    if remover == "admin":
        admin.press("Remove Spanish")
        colleague_writes(admin, translations=rewritten)
    else:
        admin.type("Answer in Spanish", "Claro que sí.")
        colleague_writes(admin, translations={})
    admin.press("Save")
    admin.sees("The Spanish translation is still in the form")
    kept = saved(admin)["translations"]["es"]
    assert (kept["questions"], kept["answer"]) == (SPANISH["es"]["questions"], "Claro que sí.")


def test_keep_mine_keeps_an_answer_that_was_combined_by_hand(admin):
    edit_loan(admin)
    admin.type("Answer", "Mine.")
    colleague_writes(admin, answer="Theirs.")
    admin.press("Save")
    admin.sees("Their answer")
    admin.type("Answer", "Mine and theirs.")
    expect(admin.page.locator("dialog .card .markdown")).to_have_text(["Mine and theirs.", "Theirs."])
    admin.press("Keep mine")
    assert saved(admin)["answer"] == "Mine and theirs."


def test_a_reworded_question_keeps_its_place_and_a_prompt_that_both_reworded_stays_one(admin):
    def prompts(card):
        return [{"text": card, "id": "card"}, {"text": "Hours", "id": "hours"}]

    questions = [*LOAN["questions"], "Lend me money"]
    edit_loan(admin, questions=questions, prompts=prompts("Card"))
    admin.type("Questions", "Do you offer loans?\nLend me money")
    admin.type("Text of prompt 1", "My card")
    colleague_writes(admin, questions=[*questions, "I need credit"], prompts=prompts("Lost card"))
    admin.press("Save")
    expect(admin.page.locator("dialog .card .markdown")).to_have_text(["My card", "Lost card"])
    admin.press("Take theirs")
    entry = saved(admin)
    assert entry["questions"] == ["Do you offer loans?", "Lend me money", "I need credit"]
    assert entry["prompts"] == prompts("Lost card")


def test_escape_always_asks_and_a_button_that_goes_leaves_the_focus_in_the_dialog(admin):
    admin.create({**LOAN, "translations": SPANISH})
    admin.visit("Entries")
    admin.press(EDIT_LOAN)
    admin.type("Answer", "A draft.")
    admin.press("Remove Spanish")
    expect(admin.page.locator("dialog :focus")).to_have_count(1)
    admin.page.on("dialog", lambda question: question.dismiss())
    # The browser lets a page refuse only the first of several requests to close.
    for _ in range(3):
        admin.page.evaluate("document.activeElement.blur()")
        with admin.page.expect_event("dialog"):
            admin.page.keyboard.press("Escape")
    assert saved(admin)["answer"] == "A draft."


def test_a_merge_never_drops_an_answer_that_the_admin_has_not_seen(admin):
    twin = {**LOAN, "id": "twin"}
    admin.refusals = [412]
    admin.create(LOAN, twin)
    admin.visit("Health")
    admin.api("PUT", "/entries/twin", json={**twin, "answer": "Newer."})
    admin.press("Merge…")
    admin.sees("nothing was done")
    expect(admin.page.get_by_role("article")).to_contain_text("Newer.")
    admin.press("Merge…")
    admin.sees("Which answer stays?")
    admin.api("PUT", "/entries/twin", json={**twin, "answer": "Newest."})
    admin.press("Merge")
    admin.sees("Someone has changed the entry in the meantime.")
    assert admin.entry("twin")["answer"] == "Newest."


def test_a_test_question_cannot_take_the_text_of_another(admin):
    queries = [{"query": "borrowing", "ids": ["loan"]}, {"query": "when do you open", "ids": ["hours"]}]
    admin.refusals = [409]
    admin.create()
    admin.api("POST", "/queries", json={"queries": queries})
    admin.visit("Tests")
    admin.press("Edit borrowing")
    admin.type("Question", "when do you open")
    admin.press("Save")
    admin.sees("Another test question has these very words.")
    assert {one["query"]: one["ids"] for one in admin.api("GET", "/queries")["queries"]} == {
        one["query"]: one["ids"] for one in queries
    }
