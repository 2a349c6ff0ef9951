import json

from playwright.sync_api import expect
from tests.servers import EXAMPLES

SLANG = ["I need some dosh", "i need some dosh quickly"]


def markup(name):
    return f"<img src=x onerror=alert(1)><b>{name}"


def test_the_loop_from_a_first_file_to_a_fix_and_back(admin):
    admin.refusals = [401]
    admin.sign_in("wrong")
    admin.sees("That is not an admin key")
    admin.is_accessible()
    admin.sign_in()

    admin.drop("bank.csv", (EXAMPLES / "bank.csv").read_text())
    admin.sees("Preview of bank.csv")
    assert admin.kb not in admin.client.get("/kbs").text
    admin.press("Confirm and import")
    admin.sees("bank.csv is live.")
    expect(admin.ask("i lost my card")).to_contain_text("Freeze the card in the app")
    expect(admin.ask(SLANG[0])).not_to_contain_text("Answered")

    admin.open("Inbox")
    admin.press("Keep customers' questions")
    admin.sees("Nothing is waiting")
    request_id = admin.customers_ask(*SLANG)[0]["request_id"]
    admin.client.post("/feedback", json={"kb": admin.kb, "request_id": request_id, "id": "loan"})
    admin.press("Refresh")
    admin.sees("2 questions in 1 group")
    admin.sees("Can I get a personal loan?")
    admin.press("Add here: loan")
    admin.sees("Nothing is waiting")
    admin.open("Try")
    expect(admin.page.locator(".verdict")).to_contain_text("from £1,000 to £25,000")

    admin.open("History")
    admin.press("Roll back to revision 2")
    expect(admin.page.locator("dialog del")).to_have_count(2)
    admin.press("Roll back")
    admin.sees("Rolled back to revision 2")
    expect(admin.ask(SLANG[0])).not_to_contain_text("Answered")
    assert sum(hour["none"] + hour["suggest"] + hour["answer"] for hour in admin.api("GET", "/traffic")["hours"]) == 2

    admin.press("Sign out")
    admin.sees("Admin key")
    assert admin.page.evaluate("sessionStorage.length") == 0


def test_every_view_shows_markup_as_text_is_accessible_and_fits_a_phone(admin):
    def check(*texts):
        for text in texts:
            admin.sees(markup(text))
        assert admin.page.locator("b, img[src=x]").count() == 0
        assert admin.page.evaluate("document.documentElement.scrollWidth") <= 360
        admin.is_accessible()

    entry = {
        "questions": [markup("question")],
        "answer": markup("answer") + "w" * 200,
        "metadata": {"k": markup("tag")},
    }
    admin.api("PUT", json={"keep_queries": True})
    admin.api("POST", "/entries", json={**entry, "id": markup("id") + "/a?b#c"})
    admin.api("POST", "/queries", json={"queries": [{"query": markup("test"), "ids": [markup("id") + "/a?b#c"]}]})
    admin.customers_ask(markup("question"))
    admin.client.post("/feedback", json={"kb": admin.kb, "query": markup("query"), "id": None})
    admin.client.post("/keys", json={"name": markup("key"), "role": "admin"})
    admin.page.set_viewport_size({"width": 360, "height": 800})
    admin.sign_in()

    admin.ask(markup("question"))
    check("answer", "id")
    for view, texts in {"Inbox": ["query"], "Quality": ["question"], "Keys": ["key"], "Settings": []}.items():
        admin.open(view)
        check(*texts)
    admin.open("Entries")
    check("question", "answer", "id", "tag")
    admin.press(f"Edit {markup('id')}/a?b#c")
    expect(admin.page.get_by_label("Phrasings")).to_have_value(markup("question"))
    check()
    admin.page.keyboard.press("Escape")
    admin.open("Upload")
    admin.upload(markup("file.csv"), f"id,question,answer\n{markup('id')}/a?b#c,{markup('question')},{markup('new')}\n")
    check("file.csv", "new")
    admin.press("Confirm and import")
    admin.sees("is live.")
    admin.open("History")
    check("file.csv")


def test_a_conflict_loses_neither_text_and_a_look_alike_is_pointed_out(admin):
    admin.refusals = [412]
    admin.import_bank()
    admin.sign_in()
    admin.open("Entries")
    admin.type("Search", "personal loan")
    expect(admin.page.locator("main li")).to_have_count(1)
    admin.press("Edit loan")
    admin.type("Phrasings", "Can I get a personal loan?\nHow can I get an overdraft?")
    admin.type("Answer", "Mine.")
    admin.press("Save")
    admin.sees("is like “How do I get an overdraft?” of overdraft")

    theirs = ["Can I get a personal loan?", "Lend me\nsome money"]
    admin.api("PUT", "/entries/loan", json={"questions": theirs, "answer": "Theirs.", "metadata": {"a: b": "c"}})
    admin.press("Save")
    admin.sees("someone else has changed this entry")
    admin.page.get_by_label("Enabled").uncheck()
    admin.press("Save")
    admin.sees("Saved loan.")
    saved = admin.api("GET", "/entries/loan")
    assert saved["questions"] == [*theirs, "How can I get an overdraft?"]
    assert (saved["answer"], saved["metadata"]) == ("Mine.\n\nTheirs.", {"a: b": ["c"]})

    admin.press("Edit loan")
    admin.press("Delete…")
    admin.press("Delete")
    admin.sees("No entry has those words")


def test_columns_are_mapped_and_a_preview_that_has_gone_stale_is_not_applied(admin):
    admin.import_bank()
    admin.sign_in()
    admin.open("Upload")
    admin.upload("odd.csv", "ref,col a,col b\ncard-lost,Ring us.,I have lost my card\n")
    for role, header in {"Question": "col b", "Answer": "col a", "Id": "ref"}.items():
        admin.page.get_by_label(role, exact=True).select_option(header)
    admin.press("Preview")
    expect(admin.page.get_by_role("row").filter(has_text="I have lost my card")).to_contain_text("Ring us.")
    admin.api("DELETE", "/entries/loan")
    admin.press("Confirm and import")
    admin.sees("someone has changed it")
    admin.press("Check again")
    admin.press("Confirm and import")
    admin.sees("odd.csv is live.")

    admin.open("History")
    with admin.page.expect_download() as download:
        admin.press("Export JSON")
    exported = {entry["id"]: entry["answer"] for entry in json.loads(download.value.path().read_bytes())["entries"]}
    assert exported["card-lost"] == "Ring us."


def test_history_points_at_the_words_that_changed(admin):
    admin.api("PUT")
    for limit in ("£500", "£300"):
        admin.api("PUT", "/entries/cash", json={"questions": ["Cash limit?"], "answer": f"Up to {limit} a day."})
    admin.sign_in()
    admin.open("History")
    admin.press("Changes of revision 3")
    expect(admin.page.locator("del, ins")).to_have_text(["Up to £500 a day.", "Up to £300 a day."])
    expect(admin.page.locator("mark")).to_have_text(["£500", "£300"])


def test_the_other_inbox_actions_and_a_correction_from_try(admin):
    admin.import_bank()
    admin.api("PATCH", json={"keep_queries": True})
    admin.customers_ask(*["do you sell gold"] * 3, *SLANG, "tell me a joke")
    admin.sign_in()
    admin.open("Inbox")
    admin.press("New entry…")
    admin.type("Answer", "We do not.")
    admin.press("Save")
    admin.sees("3 questions in 2 groups")
    admin.page.get_by_label(SLANG[1]).uncheck()
    admin.press("Another entry…")
    admin.type("Search the entries", "overdraft")
    admin.press("Choose overdraft")
    admin.sees("2 questions in 2 groups")
    admin.press("Dismiss")
    admin.sees("1 question in 1 group")
    assert admin.api("GET", "/entries/overdraft")["questions"][1:] == SLANG[:1]

    verdict = admin.ask("do you sell any gold")
    expect(verdict).to_contain_text("We do not.")
    admin.page.get_by_role("button", name="This is wrong").click()
    expect(verdict).not_to_contain_text("Answered")


def test_the_threshold_synonyms_and_keys_are_set_by_keyboard(admin):
    admin.import_bank()
    admin.sign_in()
    admin.open("Quality")
    with admin.page.expect_file_chooser() as chooser:
        admin.press("Upload test questions")
    chooser.value.set_files(EXAMPLES / "bank.queries.csv")
    admin.page.get_by_role("slider").press("ArrowRight")
    for key in ("Tab", "Enter"):
        admin.page.keyboard.press(key)
    admin.sees("The threshold is now 71%")
    figures = admin.api("POST", "/evaluate", json={})
    expect(admin.page.locator(".tiles").last).to_contain_text(f"Coverage{figures['coverage']:.0%}")

    admin.open("Entries")
    admin.press("Synonyms")
    admin.type("Groups", "DD, direct debit")
    admin.api("PATCH", json={"synonyms": [["ATM", "cash machine"]]})
    admin.press("Save")
    admin.sees("Saved the synonyms")
    settings = admin.api("GET")["settings"]
    assert (settings["threshold"], settings["synonyms"]) == (0.71, [["ATM", "cash machine"], ["DD", "direct debit"]])

    admin.open("Keys")
    admin.press("New key")
    admin.page.keyboard.type("Web chat\n")
    headers = {"Authorization": f"Bearer {admin.page.get_by_label('Key', exact=True).input_value()}"}
    asked = {"query": "hello", "kb": admin.kb}
    assert admin.client.post("/match", json=asked, headers=headers).status_code == 200
    admin.press("Done")
    admin.press("Revoke Web chat")
    admin.press("Revoke")
    expect(admin.page.get_by_text("Web chat")).to_have_count(0)
    assert admin.client.post("/match", json=asked, headers=headers).status_code == 401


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
