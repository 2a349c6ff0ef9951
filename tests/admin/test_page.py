"""The main path, and what holds for every view."""

import re

import pytest
from playwright.sync_api import expect
from tests.admin.conftest import CARD, LOAN
from tests.servers import FIXTURES

SLANG = ["I need some dosh", "i need some dosh now"]
JARGON = re.compile(r"etag|revision|ranker|threshold|below_|above_|exact_match", re.IGNORECASE)


def markup(name):
    return f"<img src=x onerror=alert(1)><b>{name}"


def test_a_wrong_key_is_refused_and_signing_out_forgets_the_right_one(admin):
    admin.refusals = [401]
    admin.sign_in("wrong")
    admin.sees("That is not an admin key")
    admin.is_accessible()
    admin.sign_in()
    admin.press("Sign out")
    admin.sees("Admin key")
    assert admin.page.evaluate("sessionStorage.length") == 0


def test_the_loop_from_a_first_file_to_a_fix_and_back(admin):
    admin.sign_in()
    admin.drop("bank.csv", (FIXTURES / "bank.csv").read_text())
    admin.press("Confirm and import")
    admin.sees("is live")
    expect(admin.ask("i lost my card")).to_contain_text("Freeze the card in the app")
    expect(admin.ask(SLANG[0])).not_to_contain_text("Answered")

    admin.open("Inbox")
    admin.press("Keep customers' questions")
    admin.sees("Nothing is waiting")
    request_id = admin.customers_ask(*SLANG)[0]["request_id"]
    admin.client.post("/feedback", json={"kb": admin.kb, "request_id": request_id, "id": "loan"})
    admin.press("Refresh")
    admin.sees("2 questions in 1 group")
    admin.press("Add here: Can I get a personal loan?")
    admin.sees("Nothing is waiting")
    admin.page.get_by_role("link", name="Try it").click()
    expect(admin.page.locator(".verdict")).to_contain_text("from £1,000 to £25,000")

    admin.press("Edit: Can I get a personal loan?")
    admin.type("Learned from customers", "")
    admin.press("Save")
    expect(admin.page.locator(".verdict")).not_to_contain_text("Answered")
    admin.undo()
    expect(admin.page.locator(".verdict")).to_contain_text("Answered")
    hours = admin.api("GET", "/traffic")["hours"]
    assert sum(hour["none"] + hour["suggest"] + hour["answer"] for hour in hours) == 2


def test_every_view_shows_markup_as_text_in_plain_words_is_accessible_and_fits_a_phone(admin):
    def check(*texts):
        for text in texts:
            admin.sees(markup(text))
        assert admin.page.locator("b, img[src=x]").count() == 0
        assert admin.page.evaluate("document.documentElement.scrollWidth") <= 360
        assert not JARGON.findall(admin.page.locator("main").inner_text())
        admin.is_accessible()

    entry = {
        "id": markup("id") + "/a?b#c",
        "questions": [markup("question")],
        "answer": markup("answer") + "w" * 200,
        "metadata": {"k": markup("tag")},
        "prompts": [{"text": markup("prompt"), "id": "gone"}],
    }
    admin.create(entry)
    admin.api("POST", "/queries", json={"queries": [{"query": markup("test"), "ids": [entry["id"]]}]})
    admin.customers_ask(markup("question"))
    admin.client.post("/feedback", json={"kb": admin.kb, "query": markup("query"), "id": None})
    admin.client.post("/keys", json={"name": markup("key"), "role": "admin"})
    admin.page.set_viewport_size({"width": 360, "height": 800})
    admin.sign_in()

    admin.ask(markup("question"))
    check("answer")
    shown = {"Inbox": "query", "Health": "prompt", "Quality": "question", "Tests": "test", "Keys": "key"}
    for view, text in shown.items():
        admin.open(view)
        check(text)
    admin.open("Settings")
    check()
    admin.open("Entries")
    check("question", "answer", "id", "tag")
    admin.press(f"Edit {markup('question')}")
    expect(admin.page.get_by_label("Questions", exact=True)).to_have_value(markup("question"))
    check()


def test_an_entry_is_edited_and_the_edit_undone_by_keyboard_alone(admin):
    def tab_to(name):
        for _ in range(40):
            admin.page.keyboard.press("Tab")
            if admin.page.evaluate("document.activeElement.ariaLabel ?? document.activeElement.textContent") == name:
                return admin.page.keyboard.press("Enter")
        pytest.fail(f"The keyboard does not reach {name!r}.")

    admin.create(CARD, LOAN)
    admin.sign_in()
    admin.sees("Ask a question")
    tab_to("Entries")
    admin.sees("2 entries")
    tab_to("Edit Can I get a personal loan?")
    expect(admin.page.get_by_label("Questions", exact=True)).to_be_focused()
    admin.page.keyboard.type("\nLend me money\n")
    tab_to("Save")
    admin.sees("Saved “")
    assert len(admin.entry("loan")["questions"]) == 2
    tab_to("Undo")
    admin.sees("The change was undone.")
    assert admin.entry("loan")["questions"] == LOAN["questions"]


def test_a_failed_request_is_explained_and_can_be_tried_again(admin):
    admin.refusals = [502, 502]
    admin.import_bank()
    admin.sign_in()
    admin.page.route("**/entries?*", lambda route: route.fulfill(status=502, body="Bad gateway"), times=1)
    admin.open("Entries")
    expect(admin.page.get_by_role("alert")).to_contain_text("status 502")
    admin.press("Try again")
    admin.press("Next")
    admin.sees("26 to ")

    expect(admin.ask("i lost my card")).to_be_visible()
    admin.page.route("**/match", lambda route: route.fulfill(status=502, body="Bad gateway"))
    admin.press("Ask")
    admin.sees("status 502")
    expect(admin.page.locator(".verdict")).to_have_count(0)


def test_the_files_need_no_key_and_have_a_strict_policy(server):
    for path in ("/admin", "/admin/", "/admin/main.js"):
        response = server.client.get(path, headers={"Authorization": "none"}, follow_redirects=True)
        policy = response.raise_for_status().headers["Content-Security-Policy"]
        assert policy.startswith("default-src 'self';")
        assert "unsafe" not in policy
    assert server.client.get("/admin/nothing.js").json()["code"] == "not_found"
    assert not [path for path in server.client.get("/openapi.json").json()["paths"] if "admin" in path]
