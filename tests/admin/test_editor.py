"""Editing entries, alone and beside another admin."""

import pytest
from playwright.sync_api import expect
from tests.admin.conftest import CARD, EDIT_LOAN, HOURS, LOAN, SPANISH, admin_of
from tests.servers import Faqmatch


def test_a_double_click_does_not_skip_the_warning_and_the_form_is_locked_while_it_saves(admin):
    admin.create()
    admin.visit("Entries")
    admin.press(EDIT_LOAN)
    admin.type("Questions", "Can I get a personal loan?\nI have lost my card")
    admin.button("Save").dblclick(delay=150)
    admin.sees("another entry asks nearly the same")
    assert admin.entry("loan")["questions"] == LOAN["questions"]

    with admin.held_back("**/entry?*"):
        admin.press("Save anyway")
        expect(admin.page.get_by_label("Answer", exact=True)).not_to_be_editable()
        expect(admin.button("Save")).to_be_disabled()
    admin.sees("Saved “Can I get a personal loan?”")

    admin.press(EDIT_LOAN)
    admin.press("Save")
    admin.sees("Nothing had changed")


def test_two_admins_on_different_replicas_see_both_answers_and_choose(postgres, browser):
    database = postgres.new_database()
    with (
        Faqmatch(database_url=database) as one,
        Faqmatch(database_url=database) as other,
        admin_of(one, browser) as ann,
        admin_of(other, browser) as bob,
    ):
        bob.kb, bob.refusals = ann.kb, [412]
        ann.create(LOAN)
        for admin, question, answer in ((ann, "Lend me money", "By Ann."), (bob, "I need credit", "By Bob.")):
            admin.visit("Entries")
            admin.press(EDIT_LOAN)
            admin.type("Questions", f"Can I get a personal loan?\n{question}")
            admin.type("Answer", answer)
        ann.press("Save")
        ann.sees("Saved “")
        bob.press("Save")
        expect(bob.page.locator("dialog .card .markdown")).to_have_text(["By Bob.", "By Ann."])
        expect(bob.button("Take theirs")).to_be_in_viewport()
        bob.press("Save")
        bob.sees("There are two versions of the answer.")
        bob.press("Take theirs")
        bob.press("Save")
        bob.sees("Saved “")
        saved = ann.entry("loan")
        assert (saved["answer"], saved["questions"][1:]) == ("By Ann.", ["I need credit", "Lend me money"])
        expect(ann.ask("I need credit")).to_contain_text("An entry has this very question.")


def test_deleting_warns_of_prompts_works_after_a_conflict_and_can_be_undone(admin):
    admin.refusals = [412]
    admin.create(LOAN, {**CARD, "prompts": [{"text": "A loan", "id": "loan"}]})
    admin.visit("Entries")
    admin.press(EDIT_LOAN)
    admin.sees("Edit the entry")
    admin.api("PUT", "/entries/loan", json={**LOAN, "answer": "Theirs."})
    for outcome in ("Not deleted: someone else has changed this entry.", "Deleted “Can I get a personal loan?”"):
        admin.press("Delete…")
        admin.sees("1 entry has a prompt that leads here.")
        admin.press("Delete")
        admin.sees(outcome)
    admin.undo()
    assert admin.entry("loan")["answer"] == "Theirs."


def test_a_draft_outlives_a_revoked_key(admin):
    admin.refusals = [401]
    admin.create(LOAN)
    old, new = (admin.client.post("/keys", json={"name": name, "role": "admin"}).json() for name in ("old", "new"))
    admin.sign_in(old["key"])
    admin.open("Entries")
    admin.press(EDIT_LOAN)
    admin.type("Answer", "A long draft.")
    admin.client.delete(f"/keys/{old['id']}")
    admin.press("Save")
    admin.type("Admin key", new["key"])
    admin.page.keyboard.press("Enter")
    admin.sees("Saved “")
    assert admin.entry("loan")["answer"] == "A long draft."


def test_leaving_a_draft_asks_first(admin):
    admin.create(LOAN)
    admin.visit("Entries")
    admin.press(EDIT_LOAN)
    admin.type("Answer", "A draft.")
    admin.page.once("dialog", lambda question: question.dismiss())
    with admin.page.expect_event("dialog"):
        admin.page.evaluate("history.back()")
    expect(admin.page.get_by_label("Answer", exact=True)).to_have_value("A draft.")
    admin.page.once("dialog", lambda question: question.accept())
    admin.page.keyboard.press("Escape")
    expect(admin.page.get_by_role("dialog")).to_have_count(0)


def test_search_finds_an_entry_however_it_is_punctuated_and_any_id_opens(admin):
    admin.create(LOAN, {"id": "..", "questions": ["I can’t read my email"], "answer": "Ring us."})
    admin.visit("Entries")
    admin.type("Search", "can't e-mail")
    admin.sees("1 entry")
    admin.press("Edit I can’t read my email")
    admin.type("Answer", "Write to us.")
    admin.press("Save")
    admin.sees("Saved “")
    assert admin.entry("..")["answer"] == "Write to us."


def test_a_learned_question_is_marked_and_stays_so_when_it_moves(admin):
    admin.create({**CARD, "learned": CARD["questions"][1:]}, LOAN, {**HOURS, "enabled": False})
    admin.visit("Entries")
    admin.sees("1 learned")
    admin.press("Move a question from I have lost my card")
    expect(admin.page.locator("dialog li")).to_have_count(1)
    expect(admin.page.locator("[aria-busy]")).to_have_count(0)
    admin.press("Choose Can I get a personal loan?")
    admin.sees("Moved “My card was stolen”")
    assert (admin.entry("card")["learned"], admin.entry("loan")["learned"]) == ([], ["My card was stolen"])
    admin.undo()
    assert admin.entry("card")["learned"] == ["My card was stolen"]
    admin.open("History")
    admin.sees("Moved a question from “I have lost my card” to “Can I get a personal loan?”")


def test_prompts_and_translations_are_edited_and_an_outdated_translation_is_flagged(admin):
    admin.create(CARD, {**LOAN, "translations": SPANISH})
    admin.visit("Entries")
    admin.press(EDIT_LOAN)
    admin.page.get_by_text("Follow-up prompts").click()
    admin.press("Add a prompt…")
    admin.press("Choose I have lost my card")
    admin.type("Text of prompt 1", "Lost card")
    admin.page.get_by_label("Only as a follow-up").check()
    expect(admin.page.get_by_text("The original has changed")).to_have_count(0)
    admin.type("Answer", "No longer.")
    admin.page.get_by_label("Add a translation").select_option("Arabic")
    admin.type("Questions in Arabic", "هل يمكنني الحصول على قرض؟")
    admin.type("Answer in Arabic", "لم يعد ذلك ممكنا.")
    expect(admin.page.locator(".translation .markdown").last).to_have_css("direction", "rtl")
    admin.press("Save")
    admin.sees("Saved “")
    saved = admin.entry("loan")
    assert (saved["prompts"], saved["context_only"]) == ([{"text": "Lost card", "id": "card"}], True)

    admin.open("Health")
    admin.sees("The original has changed since it was translated into Spanish.")
    admin.press("Check the translation…")
    flagged = admin.page.locator(".translation").filter(has_text="The original has changed")
    expect(flagged.get_by_role("heading")).to_have_text(["Spanish"])
    admin.type("Answer in Spanish", "Ya no.")
    expect(flagged).to_have_count(0)
    admin.press("Save")
    expect(admin.page.locator("article h2")).to_have_text(["Entry that never answers"])


def test_suggested_questions_are_accepted_one_by_one(admin):
    admin.refusals = [409]
    admin.create(LOAN)
    admin.visit("Entries")
    admin.press(EDIT_LOAN)
    admin.press("Suggest more questions")
    admin.sees("That needs a language model")
    suggested = {"questions": ["Do you lend money?", "Is the moon far?"]}
    admin.page.route("**/entries/loan/suggested-questions", lambda route: route.fulfill(json=suggested))
    for button in ("Suggest more questions", "Add Do you lend money?", "Skip Is the moon far?", "Save"):
        admin.press(button)
    admin.sees("Saved “")
    assert admin.entry("loan")["questions"] == [*LOAN["questions"], "Do you lend money?"]


@pytest.mark.parametrize(
    ("answer", "links"),
    [
        ("**See** [the prices](https://example.com/a) or https://example.com/b", 2),
        ("**See** [this](javascript:alert(1)), [that](data:text/html,x) and <a href=x>it</a>", 0),
    ],
)
def test_an_answer_shows_its_markdown_with_safe_links_only(admin, answer, links):
    admin.create({**LOAN, "answer": answer})
    admin.sign_in()
    shown = admin.ask(LOAN["questions"][0]).locator(".markdown")
    expect(shown.locator("strong")).to_have_text("See")
    expect(shown.locator("a")).to_have_count(links)


def test_the_steps_of_an_answer_keep_their_numbers_and_a_list_shows_no_marks(admin):
    admin.create({**LOAN, "answer": "Do **this**:\n\n1. Open the app.\n\nLater:\n\n4. Sign."})
    admin.sign_in()
    admin.ask("can I borrow for a car")
    steps = admin.page.locator(".markdown ol")
    expect(steps).to_have_count(2)
    assert steps.evaluate_all("lists => lists.map((one) => one.start)") == [1, 4]
    admin.press("Another entry…")
    expect(admin.page.locator("dialog li small")).to_have_text("Do this: Open the app. Later: Sign.")


def test_private_tags_stay_private_and_a_link_can_be_removed(admin):
    admin.create({**LOAN, "private_metadata": {"notes": "Push it."}, "url": "https://example.com/loans"})
    admin.visit("Entries")
    admin.sees("notes: Push it. (private)")
    admin.press(EDIT_LOAN)
    admin.type("Private tags", "notes: Push it.\nmargin: high")
    admin.type("Public tags", "topic: loans")
    admin.type("Link", "")
    admin.press("Save")
    admin.sees("Saved “")
    saved = admin.entry("loan")
    assert (saved["private_metadata"], saved["url"]) == ({"notes": ["Push it."], "margin": ["high"]}, None)
    assert admin.customers_ask(*LOAN["questions"])[0]["match"]["metadata"] == {"topic": ["loans"]}


def test_a_translation_waits_for_confirmation_after_its_answer_has_changed(admin):
    def in_spanish():
        body = {"kb": admin.kb, "query": LOAN["questions"][0], "language": "es"}
        return admin.client.post("/match", json=body).json()["match"]["answer"]

    admin.create({**LOAN, "translations": SPANISH})
    admin.api("PUT", "/entries/loan", json={**LOAN, "answer": "Certainly."})
    admin.visit("Entries")
    admin.sees("Spanish awaits confirmation")
    assert in_spanish() == "Certainly."
    admin.press(EDIT_LOAN)
    admin.page.get_by_label("The Spanish answer is still right").check()
    admin.press("Save")
    admin.sees("Saved “")
    assert in_spanish() == "Sí."
