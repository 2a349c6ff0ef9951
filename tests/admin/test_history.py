"""Looking back and going back on the admin page."""

from playwright.sync_api import expect
from tests.admin.conftest import CARD, EDIT_LOAN, LOAN


def test_history_points_at_the_words_that_changed(admin):
    admin.api("PUT")
    for limit in ("£500", "£300"):
        admin.api("PUT", "/entries/cash", json={"questions": ["Cash limit?"], "answer": f"Up to {limit} a day."})
    admin.sign_in()
    admin.open("History")
    admin.sees("Changed “Cash limit?”")
    admin.press("Details of change 3")
    expect(admin.page.locator("del, ins")).to_have_text(["Up to £500 a day.", "Up to £300 a day."])
    expect(admin.page.locator("mark")).to_have_text(["£500", "£300"])
    admin.is_accessible()


def test_going_back_and_undoing_that_say_what_changed(admin):
    admin.api("PUT")
    admin.import_bank()
    admin.api("PATCH", json={"threshold": 0.9})
    admin.sign_in()
    admin.open("History")
    admin.sees("Uploaded “bank.csv”: 41 entries added")
    admin.press("Go back to change 1")
    admin.sees("1 to 25 of 41")
    admin.press("Next")
    expect(admin.page.locator(".differences > details")).to_have_count(16)
    admin.press("Go back")
    admin.sees("Went back to change 1: 41 entries removed; confidence needed changed.")
    expect(admin.page.get_by_role("dialog")).to_have_count(0)
    admin.press("Undo")
    admin.sees("Undone: 41 entries added; confidence needed changed.")
    assert admin.api("GET")["entries"] == 41

    admin.press("Go back to change 3")
    admin.sees("Everything is already as it was then.")
    with admin.page.expect_download() as downloading:
        admin.press("Close")
        expect(admin.page.get_by_role("dialog")).to_have_count(0)
        admin.press("Export Excel")
    assert downloading.value.suggested_filename == f"{admin.kb}.xlsx"


def test_one_older_change_is_undone_and_the_later_ones_stay(admin):
    admin.create(LOAN)
    admin.api("PUT", "/entries/loan", json={**LOAN, "answer": "A mistake."})
    admin.api("PUT", "/entries/loan", json={"questions": ["Do you lend?"], "answer": "A mistake."})
    admin.api("POST", "/entries", json=CARD)
    admin.visit("History")
    admin.press("Undo change 3")
    expect(admin.page.locator("del, ins")).to_have_text(["A mistake.", LOAN["answer"]])
    admin.press("Undo this change")
    admin.sees("Undid change 3: 1 entry changed.")
    loan = admin.entry("loan")
    assert (loan["questions"], loan["answer"], admin.api("GET")["entries"]) == (["Do you lend?"], LOAN["answer"], 2)


def test_undo_is_one_tab_away_hides_no_paging_and_outlives_its_view(admin):
    admin.import_bank()
    admin.page.set_viewport_size({"width": 360, "height": 640})
    admin.visit("Entries")
    before = admin.entry("loan")
    admin.press(EDIT_LOAN)
    admin.type("Answer", "A mistake.")
    admin.press("Save")
    admin.sees("Saved “")
    expect(admin.page.get_by_role("dialog")).to_have_count(0)
    for name in "Undo", "Close the message":
        admin.page.keyboard.press("Tab")
        expect(admin.button(name)).to_be_focused()
    for key in "Tab", "Shift+Tab":
        admin.page.keyboard.press(key)
    expect(admin.button(EDIT_LOAN)).to_be_focused()

    admin.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    pager, toast = (admin.page.locator(one).bounding_box() for one in (".pager", ".toast"))
    assert pager["y"] + pager["height"] <= toast["y"] < 640
    admin.open("Try")
    admin.undo()
    assert admin.entry("loan") == before
