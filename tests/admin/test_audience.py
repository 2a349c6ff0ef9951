"""Dates, audiences, keys that expire, and the audit log."""

from playwright.sync_api import expect
from tests.admin.conftest import EDIT_LOAN, LOAN


def test_an_entry_gets_dates_and_is_tried_for_an_audience_on_a_day(admin):
    variant = LOAN | {"id": "loan-uk", "answer": "Only in a branch.", "private_metadata": {"country": ["uk"]}}
    admin.create(LOAN, variant)
    admin.visit("Entries")
    admin.press(EDIT_LOAN)
    admin.page.get_by_text("Dates", exact=True).click()
    admin.type("Valid until", "2020-03-04")
    admin.page.get_by_label("Time in UTC for valid until").fill("18:30")
    admin.is_accessible()
    admin.press("Save")
    admin.sees("Saved")
    assert admin.entry("loan")["valid_until"] == "2020-03-04T18:30:00Z"
    admin.open("Health")
    admin.sees("Expired: 1")

    admin.api("PUT", "/entries/loan", json=LOAN | {"valid_from": "2099-01-01", "valid_until": None})
    verdict = admin.ask(LOAN["questions"][0])
    expect(verdict).to_contain_text("Only in a branch.")
    admin.page.get_by_text("Audience and date").click()
    admin.type("Asked on", "2099-01-02")
    expect(verdict).to_contain_text(LOAN["answer"])
    admin.page.get_by_label("country").select_option("uk")
    admin.page.get_by_label("Also entries that lack these tags").uncheck()
    expect(verdict).to_contain_text("Only in a branch.")
    admin.is_accessible()


def test_a_new_key_shows_its_end_and_is_in_the_audit_log(admin):
    admin.create()
    admin.visit("Keys")
    admin.press("New key")
    admin.type("Name", f"<b>{admin.kb}")
    admin.page.get_by_label("Role").select_option("viewer")
    admin.page.get_by_label("Opens").select_option(admin.kb)
    admin.type("Last day", "2099-06-15")
    admin.press("Create")
    admin.press("Done")
    expect(admin.page.get_by_role("listitem").filter(has_text=f"<b>{admin.kb}")).to_contain_text("2099")
    admin.open("Audit log")
    admin.type("Only in the knowledge base", admin.kb)
    actions = admin.page.locator("main li")
    expect(actions).to_have_count(5)
    expect(actions.first).to_contain_text(f"name “<b>{admin.kb}”, role “viewer”")
    admin.is_accessible()
    admin.client.delete(f"/keys/{admin.client.get('/keys').json()['keys'][-1]['id']}")
