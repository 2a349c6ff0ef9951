"""Settings, synonyms and keys."""

from playwright.sync_api import expect
from tests.admin.conftest import LOAN
from tests.servers import ADMIN_KEY

from faqmatch.kb_settings import SMALL_ENCODER


def settings(admin):
    return admin.api("GET")["settings"]


def test_a_dialog_closes_with_its_view(admin):
    admin.create(LOAN)
    admin.visit("Settings")
    other = f"{admin.kb}-2"
    admin.client.put(f"/kbs/{other}")
    admin.page.goto(f"{admin.url}/admin#/settings?kb={other}")
    admin.sees(f"For the knowledge base “{other}”")
    admin.press("Erase kept questions…")
    admin.sees(f"Erase all kept questions of “{other}”?")
    admin.page.go_back()
    admin.sees(f"For the knowledge base “{admin.kb}”")
    expect(admin.page.get_by_role("dialog")).to_have_count(0)


def test_the_privacy_tick_always_shows_what_is_stored(admin):
    admin.refusals = [503]
    admin.create(LOAN)
    admin.visit("Settings")
    tick = admin.page.get_by_label("Keep customers' questions")
    admin.type("Confidence needed to answer, in percent", "80")
    admin.page.route("**/settings-jobs", lambda route: route.fulfill(status=503), times=1)
    tick.click()
    admin.sees("are erased for good")
    admin.press("Stop and erase")
    admin.sees("status 503")
    admin.press("Cancel")
    expect(tick).to_be_checked()
    tick.click()
    admin.press("Stop and erase")
    admin.sees("Questions are no longer kept.")
    admin.press("Save")
    admin.sees("Saved the settings.")
    expect(tick).not_to_be_checked()
    assert (settings(admin)["keep_queries"], settings(admin)["threshold"]) == (False, 0.8)
    admin.undo()
    assert (settings(admin)["keep_queries"], settings(admin)["threshold"]) == (False, None)


def test_a_change_of_settings_is_previewed_before_it_is_applied(admin):
    admin.create(threshold=1)
    admin.customers_ask("i lost my bank card")
    admin.visit("Settings")
    admin.type("Confidence needed to answer, in percent", "30")
    with admin.held_back("**/jobs/*"):
        admin.press("Preview the change…")
        admin.sees("Customers are answered as before meanwhile.")
    changed = ["i lost my bank card", "Only suggestions", "I have lost my card"]
    expect(admin.page.get_by_role("cell")).to_contain_text(changed)
    assert settings(admin)["threshold"] == 1
    admin.press("Apply the change")
    admin.sees("Saved the settings.")
    assert settings(admin)["threshold"] == 0.3


def test_the_outside_verifier_comes_with_a_warning_and_languages_are_added(admin):
    admin.refusals = [422]
    admin.create(LOAN, encoder=SMALL_ENCODER)
    admin.visit("Settings")
    admin.page.get_by_label("Double-check before answering").select_option("llm")
    admin.sees("Customers' text will leave this service.")
    admin.press("Save")
    admin.sees("That needs a language model")
    admin.page.get_by_label("Double-check before answering").select_option("Off")
    admin.page.get_by_label("Other languages that customers write in").select_option("German")
    admin.press("Save")
    admin.sees("Saved the settings.")
    assert settings(admin)["languages"] == ["de"]


def test_synonyms_are_merged_with_those_of_another_admin(admin):
    admin.create(LOAN)
    admin.visit("Entries")
    admin.press("Synonyms")
    admin.type("Groups", "DD, direct debit")
    admin.api("PATCH", json={"synonyms": [["ATM", "cash machine"]]})
    admin.press("Save")
    admin.sees("Saved the synonyms")
    assert settings(admin)["synonyms"] == [["DD", "direct debit"], ["ATM", "cash machine"]]


def test_a_key_is_copied_and_revoking_the_last_one_does_not_open_the_service(admin):
    def status(key):
        request = admin.client.build_request("POST", "/match", json={"query": "a loan", "kb": admin.kb})
        del request.headers["Authorization"]
        request.headers.update({"Authorization": f"Bearer {key}"} if key else {})
        return admin.client.send(request).status_code

    admin.create(LOAN)
    admin.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    admin.visit("Keys")
    admin.press("New key")
    admin.type("Name", "Web chat")
    admin.press("Create")
    admin.press("Copy")
    admin.sees("Copied.")
    key = admin.page.evaluate("navigator.clipboard.readText()")
    assert status(key) == 200
    admin.press("Done")
    admin.press("Revoke Web chat")
    admin.sees("Chatbots will still need a key")
    admin.press("Revoke")
    admin.sees("Revoked “Web chat”.")
    assert [status(one) for one in (key, None, ADMIN_KEY)] == [401, 401, 200]
