"""Teaching from the inbox."""

from playwright.sync_api import expect
from tests.admin.conftest import HOURS, LOAN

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


def test_a_customers_line_stays_hidden_under_a_title_with_the_same_words_and_out_of_an_export(admin):
    shout, title = "DO YOU SELL GIFT VOUCHERS?!?!", "Do you sell gift vouchers?"
    admin.create()
    admin.customers_ask(shout)
    admin.visit("Inbox")
    admin.press("New entry…")
    admin.type("Questions", title)
    admin.type("Answer", "We do.")
    admin.press("Save")
    admin.sees(f"Added the entry “{title}”")
    assert admin.customers_ask(shout)[0]["match"]["question"] == title

    def exported():
        with admin.page.expect_download() as downloading:
            admin.press("Export JSON")
        return downloading.value.path().read_text()

    admin.open("History")
    assert shout not in exported()
    admin.sees("The file leaves out 1 question that customers wrote.")
    admin.page.get_by_label("Also export the questions").check()
    assert shout in exported()
