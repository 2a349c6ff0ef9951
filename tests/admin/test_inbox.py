"""Teaching from the inbox and from Try."""

from playwright.sync_api import expect
from tests.admin.conftest import CARD, HOURS, LOAN

SLANG = ["I need some dosh", "i need some dosh now"]
GOLD, JOKE = "do you sell gold", "what is the capital of Peru"


def test_a_double_click_acts_on_one_group_and_can_be_undone(admin):
    admin.create()
    admin.customers_ask(GOLD, GOLD, JOKE)
    admin.visit("Inbox")
    admin.press("Dismiss")
    admin.sees("1 question in 1 group")
    expect(admin.button("Dismiss")).to_be_enabled()
    # This is the second half of the double click, which arrives when the next group has moved up.
    admin.button("Dismiss").hover()
    admin.page.mouse.down(click_count=2)
    admin.page.mouse.up(click_count=2)
    admin.undo()
    admin.sees("3 questions in 2 groups")


def test_an_unticked_message_stays_unticked_and_accepted_ones_are_learned(admin):
    admin.create()
    admin.customers_ask(*SLANG, GOLD)
    admin.visit("Inbox")
    admin.page.get_by_label(SLANG[1]).uncheck()
    admin.page.get_by_role("article").filter(has_text=GOLD).get_by_role("button", name="New entry…").click()
    admin.type("Questions", "Can I buy gold here?")
    admin.type("Answer", "We sell none.")
    admin.press("Save")
    admin.sees("2 questions in 1 group")
    expect(admin.page.get_by_label(SLANG[1])).not_to_be_checked()

    admin.press("Another entry…")
    admin.type("Search the entries", "loan")
    admin.press("Choose Can I get a personal loan?")
    admin.sees("Added 1 question to")
    assert admin.entry("loan")["learned"] == SLANG[:1]
    answer = admin.customers_ask(GOLD)[0]["match"]
    assert (answer["question"], answer["answer"]) == ("Can I buy gold here?", "We sell none.")


def test_an_action_that_changes_nothing_says_so_and_a_disabled_entry_is_not_offered(admin):
    admin.create()
    for query, right in ((GOLD, "hours"), (JOKE, "loan")):
        admin.client.post("/feedback", json={"kb": admin.kb, "query": query, "id": right})
    admin.api("PUT", "/entries/hours", json={**HOURS, "enabled": False})
    admin.api("PUT", "/entries/loan", json={**LOAN, "questions": [*LOAN["questions"], JOKE]})
    admin.visit("Inbox")
    admin.sees("an entry that is now deleted or switched off is right")
    expect(admin.page.get_by_text(HOURS["questions"][0])).to_have_count(0)
    group = admin.page.get_by_role("article").filter(has_text=JOKE)
    group.get_by_role("button", name="Add here: Can I get a personal loan?").click()
    admin.sees("Nothing was added")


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


def test_an_accepted_message_is_answered_although_its_number_was_masked(admin):
    message = "ref 4929 1234 5678 9012 any news"
    admin.create()
    admin.customers_ask(message)
    admin.visit("Inbox")
    admin.sees("ref [number] any news")
    expect(admin.page.get_by_text("Answered now")).to_have_count(0)
    admin.press("Another entry…")
    admin.type("Search the entries", "loan")
    admin.press("Choose Can I get a personal loan?")
    admin.sees("Added 1 question")
    assert admin.customers_ask(message)[0]["match"]["id"] == "loan"


def test_try_shows_the_passage_that_fits(admin):
    paragraphs = [
        "Our branch on the High Street is open from nine to five on weekdays, and until noon on Saturdays.",
        "You need no appointment, but there may be a queue at lunchtime and at the end of each month.",
        "Visitors can park behind the building for two hours, and parking is free of charge there.",
        "There is a ramp at the side entrance, and guide dogs are welcome in every part of the building.",
    ]
    admin.create(CARD, LOAN, {**HOURS, "answer": "\n\n".join(paragraphs)}, threshold=0.2)
    admin.sign_in()
    verdict = admin.ask("is parking free for visitors at the branch")
    expect(verdict.get_by_text("The part that fits best")).to_contain_text("Visitors can park")
