"""Looking back and going back on the admin page."""

from playwright.sync_api import expect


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
