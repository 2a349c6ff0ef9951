"""Asking as a customer would, and correcting the result."""

from playwright.sync_api import expect
from tests.admin.conftest import CARD, HOURS, LOAN

JOKE = "what is the capital of Peru"


def test_the_buttons_of_try_belong_to_the_question_in_the_box(admin):
    admin.create()
    admin.sign_in()
    right = admin.page.get_by_role("button", name="This is right: Can I get a personal loan?")
    admin.ask("can I borrow for a car")
    expect(right).to_be_visible()
    admin.type("A customer's question", "can I get a loan for a boat")
    expect(right).to_have_count(0)
    with admin.held_back("**/match"):
        admin.press("Ask")
        admin.sees("Loading…")
        expect(right).to_have_count(0)
    right.click()
    admin.sees("An entry has this very question.")
    assert admin.entry("loan")["questions"][1:] == ["can I get a loan for a boat"]
    assert admin.entry("loan")["learned"] == []


def test_try_explains_an_outcome_and_rules_a_wrong_answer_out(admin):
    admin.create()
    admin.sign_in()
    expect(admin.ask(JOKE)).to_contain_text("sure to answer")
    verdict = admin.ask("I have lost my bank card")
    expect(verdict).to_contain_text("is enough")
    admin.page.get_by_role("button", name="This is wrong").click()
    expect(verdict).not_to_contain_text("Answered")
    assert admin.entry("card")["counter_examples"] == ["I have lost my bank card"]


def test_try_follows_a_prompt_and_answers_in_a_language(admin):
    spanish = {"es": {"questions": ["¿Cuánto cuesta?"], "answer": "Es gratis."}}
    price = {"id": "price", "questions": ["What does it cost?"], "answer": "It is free.", "translations": spanish}
    admin.create({**CARD, "prompts": [{"text": "What does it cost?", "id": "price"}]}, {**price, "context_only": True})
    admin.sign_in()
    expect(admin.ask("What does it cost?")).not_to_contain_text("It is free.")
    verdict = admin.ask("I have lost my card")
    admin.press("What does it cost?")
    expect(verdict).to_contain_text("It is free.")
    expect(admin.page.get_by_role("button", name="This is")).to_have_count(0)
    admin.page.get_by_label("Answer in").select_option("Spanish")
    expect(verdict).to_contain_text("Es gratis.")


def test_try_shows_each_question_of_a_message_and_names_small_talk(admin):
    admin.create()
    admin.sign_in()
    verdict = admin.ask("I have lost my card. Also, what are your opening hours?")
    expect(verdict.locator(".part .markdown")).to_have_text([CARD["answer"], HOURS["answer"]])
    expect(admin.page.get_by_role("button", name="This is")).to_have_count(0)
    admin.ask("What is the capital of Peru? Also, what are your opening hours?")
    expect(verdict.locator(".badge")).to_have_text(["No answer", "Answered"])
    expect(admin.ask("hello there")).to_contain_text("This is a greeting")
    expect(admin.ask("let me talk to a human")).to_contain_text("The customer asks for a person.")


def test_try_shows_the_passage_that_fits(admin):
    paragraphs = [
        "Our branch on the High Street is open from nine to five on weekdays, and until noon on Saturdays.",
        "You need no appointment, but there may be a queue at lunchtime and at the end of each month.",
        "Visitors **can park** behind the building for two hours, and parking is free of charge there.",
        "There is a ramp at the side entrance, and guide dogs are welcome in every part of the building.",
    ]
    admin.create(CARD, LOAN, {**HOURS, "answer": "\n\n".join(paragraphs)}, threshold=0.2)
    admin.sign_in()
    verdict = admin.ask("is parking free for visitors at the branch")
    expect(verdict.locator(".passage strong")).to_have_text("can park")


def test_an_exact_match_and_a_tie_are_corrected_and_a_follow_up_is_not_offered(admin):
    query = CARD["questions"][1]
    price = {"id": "price", "questions": ["What does it cost?"], "answer": "It is free.", "context_only": True}
    admin.create(CARD, {**LOAN, "questions": [*LOAN["questions"], query]}, HOURS, price)
    admin.sign_in()
    verdict = admin.ask(query)
    expect(verdict).to_contain_text("fit equally well")
    admin.page.get_by_role("button", name="This is right").last.click()
    expect(verdict).to_contain_text("An entry has this very question.")

    admin.press("Another entry…")
    admin.type("Search the entries", "what")
    expect(admin.button("Choose What does it cost?")).to_be_disabled()
    admin.press("Choose What are your opening hours?")
    expect(verdict).to_contain_text(HOURS["answer"])
    admin.page.get_by_role("button", name="This is wrong").click()
    expect(verdict).not_to_contain_text(HOURS["answer"])
    assert [one["id"] for one in admin.api("GET", "/entries")["entries"] if query in one["questions"]] == []


def test_a_prompt_is_answered_in_the_language_before_it_and_can_be_led_elsewhere(admin):
    def in_german(entry, question, answer):
        return {**entry, "translations": {"de": {"questions": [question], "answer": answer}}}

    card = in_german(CARD, "Ich habe meine Karte verloren", "Sperren Sie sie.")
    hours = in_german(HOURS, "Wann haben Sie geöffnet?", "Von neun bis fünf.")
    admin.create({**card, "prompts": [{"text": "More", "id": "hours"}]}, hours, LOAN)
    admin.sign_in()
    verdict = admin.ask("Ich habe meine Karte verloren")
    admin.press("More")
    expect(verdict).to_contain_text("Von neun bis fünf.")
    admin.press("Lead the prompt elsewhere…")
    admin.press("Choose Can I get a personal loan?")
    expect(verdict).to_contain_text(LOAN["answer"])
