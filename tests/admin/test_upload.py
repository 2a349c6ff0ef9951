"""Uploading a sheet on the admin page."""

import json
import os
import re

from playwright.sync_api import expect

OWN_HEADINGS = """Alpha,Beta,Gamma
Where can I park?,Ask Bob first as the lease on the yard ends soon.,Behind the shop.
Do you sell gold?,Never mention the margin on coins to anyone.,Only coins.
"""
SHEET = "id,question,answer\n1,Where can I park?,Behind the shop.\n2,Do you sell gold?,Only coins.\n"
OTHER = "id,question,answer\n1,How do I reset my password?,Use the link.\n2,When will my parcel arrive?,In a week.\n"
GERMAN = "id,question,answer\n1,Wo kann ich mein Auto parken?,Hinter dem Geschäft.\n"


def open_upload(admin, text=None):
    if text:
        admin.api("POST", "/import", files={"file": ("faq.csv", text)})
    admin.sign_in()
    admin.open("Upload")


def confirm(admin):
    admin.press("Confirm and import")
    admin.sees("The file is live.")


def answers(admin):
    return sorted(entry["answer"] for entry in admin.api("GET", "/export")["entries"])


def test_unclear_columns_are_asked_for_once_and_then_remembered(admin):
    open_upload(admin)
    admin.drop("faq.csv", OWN_HEADINGS)
    admin.sees("Which column is which in faq.csv?")
    admin.sees("Never mention the margin")
    expect(admin.page.get_by_role("button", name="Confirm and import")).to_have_count(0)
    uses = admin.page.get_by_label("Use of")
    for place in range(3):
        uses.nth(place).select_option("Leave out")
    expect(admin.page.get_by_role("button", name="Use these columns")).to_be_disabled()
    uses.nth(0).select_option("Question")
    uses.nth(2).select_option("Answer")
    admin.page.get_by_label("The headings are in").select_option("Row 1")
    admin.is_accessible()
    admin.press("Use these columns")
    confirm(admin)
    assert answers(admin) == ["Behind the shop.", "Only coins."]

    admin.upload("faq.csv", OWN_HEADINGS + "Is there wifi?,The password is on the wall.,It is free.\n")
    admin.sees("the columns that you chose last time")
    admin.page.get_by_label("Use of “Beta”").select_option("Answer")
    expect(admin.page.get_by_role("button", name="Confirm and import")).to_be_disabled()
    admin.page.get_by_label("Use of “Gamma”").select_option("Answer")
    confirm(admin)
    admin.open("Entries")
    admin.press("Undo")
    admin.sees("Undone: 1 entry removed.")


def test_a_sheet_whose_answer_column_is_empty_offers_its_other_columns(admin):
    sheet = "question,answer,Approved\nWhere can I park?,,Behind the shop.\n"
    open_upload(admin)
    admin.upload("faq.csv", sheet)
    admin.sees("no entry with both a question and an answer")
    admin.page.get_by_label("Use of “Approved”").select_option("Answer")
    admin.press("Use these columns")
    confirm(admin)
    admin.upload("faq.csv", sheet + "Is there wifi?,,It is free.\n")
    confirm(admin)
    assert answers(admin) == ["Behind the shop.", "It is free."]


def test_the_preview_puts_removals_first_groups_warnings_and_marks_edits(admin):
    open_upload(admin, SHEET)
    admin.api("PUT", "/entries/1", json={"questions": ["Where can I park?"], "answer": "In front of the shop."})
    admin.page.get_by_label("Also remove").check()
    unanswered = "".join(f"{number},<b>Question {number}?,\n" for number in range(10, 40))
    # A file is refused if most of its rows would be skipped, so as many others are usable.
    rows = unanswered + "".join(f"1,Where is car park {number}?,Behind the shop.\n" for number in range(30))
    admin.upload("faq.csv", SHEET.replace("2,Do you sell gold?,Only coins.\n", rows).replace("Behind", "Near"))
    titles = ["Preview of faq.csv", "Entries that will be removed", "Columns", "31 warnings"]
    expect(admin.page.locator("main h2")).to_contain_text(titles)
    admin.sees("Overwrites an edit")
    warnings = admin.page.locator("details", has_text="Questions with no answer")
    warnings.locator("summary").click()
    warnings.get_by_role("button", name="Next").click()
    admin.sees("<b>Question 39?")
    admin.is_accessible()
    assert not re.search(r"\b(merge|revision|JSON)\b", admin.page.locator("main").inner_text())

    admin.page.get_by_label("Edits that were made here").select_option("Always stay")
    expect(admin.page.get_by_text("Overwrites an edit")).to_have_count(0)
    confirm(admin)
    admin.sees("1 entry removed, 1 changed.")
    assert answers(admin) == ["In front of the shop."]


def test_a_second_file_with_the_same_numbers_is_added_as_its_own_and_its_next_version_finds_it(admin):
    open_upload(admin, SHEET)
    admin.upload("Help Desk.csv", OTHER)
    admin.sees("This file uses the numbers of other entries.")
    assert "source" not in admin.page.locator("main").inner_text()
    admin.press("Add it as a file of its own…")
    admin.press("Use this name")
    confirm(admin)
    admin.page.get_by_label("Also remove").check()
    admin.upload("Help Desk.csv", OTHER.replace("In a week.", "Tomorrow."))
    confirm(admin)
    assert answers(admin) == ["Behind the shop.", "Only coins.", "Tomorrow.", "Use the link."]
    admin.open("History")
    admin.sees("Uploaded “Help Desk.csv” as “help-desk”: 1 entry changed")


def test_a_reworded_row_is_shown_beside_its_entry_and_an_overwritten_edit_is_restored(admin):
    sheet = "question,answer\nWhere can I park?,Behind the shop.\nDo you sell gold?,Only coins.\n"
    open_upload(admin, sheet)
    [gold] = admin.api("GET", "/entries", params={"search": "gold"})["entries"]
    admin.api("PUT", "/entry", params={"id": gold["id"]}, json={**gold, "answer": "Coins and bars."})
    admin.upload("faq.csv", sheet.replace("can I park", "do I leave my car").replace("Only coins.", "No."))
    expect(admin.page.locator(".quoted-entry h3")).to_have_text(["Where can I park?", "Where do I leave my car?"])
    expect(admin.page.locator("details", has_text="Overwrites an edit").locator("del, ins")).to_have_text(
        ["Coins and bars.", "No."]
    )
    confirm(admin)
    admin.open("Health")
    expect(admin.page.locator("del, ins")).to_have_text(["No.", "Coins and bars."])
    admin.is_accessible()
    admin.press("Restore the edit")
    admin.sees("No problems found")
    assert answers(admin) == ["Behind the shop.", "Coins and bars."]


def test_a_file_in_another_language_is_shown_beside_the_entries_that_it_translates(admin):
    open_upload(admin, SHEET)
    admin.upload("faq.de.csv", GERMAN)
    admin.sees("The rows become German translations")
    expect(admin.page.locator(".quoted-entry h3")).to_have_text(["Where can I park?", "Wo kann ich mein Auto parken?"])
    confirm(admin)
    assert admin.api("GET", "/entries/1")["translations"]["de"]["answer"].startswith("Hinter")


def test_a_file_that_is_mended_on_disk_is_asked_for_again(admin, tmp_path):
    (file := tmp_path / "faq.csv").write_text("question,answer\n")
    os.utime(file, (1e9, 1e9))
    open_upload(admin)
    admin.page.get_by_label("Drop a file here").set_input_files(file)
    admin.sees("has no entries")
    file.write_text(SHEET)
    admin.press("Check again")
    admin.sees("faq.csv has been changed or moved")
    with admin.page.expect_file_chooser() as choosing:
        admin.press("Choose the file again")
    choosing.value.set_files(file)
    confirm(admin)


def test_a_preview_that_has_gone_stale_is_not_applied(admin):
    open_upload(admin, SHEET)
    admin.upload("faq.csv", SHEET.replace("Behind the shop.", "In the yard."))
    expect(admin.page.get_by_role("row").filter(has_text="Behind the shop.")).to_contain_text("In the yard.")
    admin.api("DELETE", "/entries/2")
    admin.press("Confirm and import")
    admin.sees("Someone has made a change since the preview.")
    assert answers(admin) == ["Behind the shop."]
    admin.press("Check again")
    admin.sees("Edits to 1 entry stay.")
    confirm(admin)


def test_a_long_list_of_changes_can_be_read_to_its_end(admin):
    rows = "".join(f"{number:03},Is it open?,Yes.\n" for number in range(510))
    open_upload(admin, f"id,question,answer\n{rows}999,Is there wifi?,It is free.\n")
    admin.page.get_by_label("Also remove").check()
    admin.upload("faq.csv", "id,question,answer\n000,Is it open?,Yes.\n")
    removals = admin.page.locator("section", has_text="Entries that will be removed")
    for start in range(1, 500, 25):
        expect(removals).to_contain_text(f"{start} to {start + 24} of 510")
        removals.get_by_role("button", name="Next").click()
    expect(removals).to_contain_text("Is there wifi?")


def test_a_lost_poll_is_no_failure(admin):
    open_upload(admin)
    admin.upload("faq.csv", SHEET)
    admin.sees("Preview of faq.csv")
    admin.page.route("**/jobs/*", lambda route: route.abort(), times=1)
    admin.refusals = ["ERR_FAILED"]
    confirm(admin)


def test_a_long_import_can_be_cancelled(admin):
    rows = "".join(f"What does the code {admin.kb}-{number} mean?,It is fault {number}.\n" for number in range(20_000))
    open_upload(admin, SHEET)
    admin.upload("faq.csv", OTHER.replace("\n1,", "\n7,").replace("\n2,", "\n8,"))
    admin.sees("Preview of faq.csv")

    def send_a_long_file(route):
        """A preview would encode the texts first, and leave the import nothing slow to do."""
        parameters = {"background": True, "job": re.search("job=([0-9a-f]+)", route.request.url)[1]}
        job = admin.api("POST", "/import", params=parameters, files={"file": ("faq.csv", f"question,answer\n{rows}")})
        route.fulfill(status=202, body=json.dumps(job))

    admin.page.route("**/import?*", send_a_long_file)
    admin.press("Confirm and import")
    admin.sees("Importing faq.csv")
    admin.press("Cancel")
    admin.sees("The import was cancelled.")
    assert admin.api("GET")["revision"] == 1


def test_a_job_is_found_again_after_a_lost_reply_and_after_a_reload(admin):
    def lose_the_reply(route):
        """Playwright cannot pass on a request with a file, so the test sends the same one."""
        admin.client.post(route.request.url, files={"file": ("faq.csv", SHEET)}).raise_for_status()
        route.abort()

    admin.refusals = ["ERR_FAILED"]
    open_upload(admin)
    admin.page.route("**/import?*", lose_the_reply, times=1)
    admin.upload("faq.csv", SHEET)
    admin.sees("Preview of faq.csv")

    running = {"status": "running", "stage": "comparing", "done": 500, "total": 2000}
    admin.page.route("**/jobs/*", lambda route: route.fulfill(json={**running, "id": route.request.url[-32:]}))
    admin.press("Confirm and import")
    admin.sees("Trying which answers would change: 500 of 2,000 questions.")
    admin.page.reload()
    admin.sees("Importing faq.csv")
    admin.page.unroute("**/jobs/*")
    admin.sees("The file is live.")
    assert admin.api("GET")["revision"] == 1


def test_the_chooser_follows_the_heading_row_and_takes_a_first_translation(admin):
    rows = "Alpha,Beta,Gamma,Delta,Epsilon\nWhere can I park?,Behind the shop.,Wo parke ich?,Hinten.,Ask Bob.\n"
    open_upload(admin)
    admin.upload("faq.csv", f"One,Two,Three,Four,Five\n{rows}")
    admin.page.get_by_label("The headings are in").select_option("Row 2")
    admin.page.get_by_label("Columns with a translation into").select_option("German")
    uses = {"Alpha": "Question", "Beta": "Answer", "Gamma": "Question in German", "Delta": "Answer in German"}
    for heading, use in uses.items():
        admin.page.get_by_label(f"Use of “{heading}”").select_option(use)
    admin.press("Use these columns")
    confirm(admin)
    [entry] = admin.api("GET", "/entries")["entries"]
    assert entry["translations"]["de"]["answer"] == "Hinten."
    assert (entry["metadata"], list(entry["private_metadata"].values())) == ({}, [["Ask Bob."]])


def test_the_options_of_one_file_are_not_those_of_the_next(admin):
    open_upload(admin, SHEET)
    removes, language = (admin.page.get_by_label(label) for label in ("Also remove", "Language of the file"))
    for leave in lambda: admin.press("Cancel"), lambda: admin.upload("other.csv", SHEET):
        removes.check()
        language.select_option("German")
        admin.upload("faq.de.csv", GERMAN)
        admin.sees("German translations")
        leave()
        expect(removes).not_to_be_checked()
        expect(language).to_have_value("en")


def test_a_draft_is_imported_switched_off_and_a_placeholder_is_a_finding(admin):
    open_upload(admin)
    admin.upload("faq.csv", "question,answer,Status,Topic\nWifi?,Soon.,Draft,a\nYour number?,Ring {phone}.,Live,b\n")
    admin.sees("Drafts and restricted entries are imported switched off.")
    admin.page.get_by_label("Use of “Topic”").select_option("metadata")
    admin.press("Use these columns")
    confirm(admin)
    entries = admin.api("GET", "/entries")["entries"]
    assert [(one["enabled"], one["metadata"]) for one in entries] == [
        (False, {"topic": ["a"]}),
        (True, {"topic": ["b"]}),
    ]
    admin.open("Health")
    admin.sees("The answer holds “{phone}”")
    admin.press("Fill it in…")
    admin.type("Answer", "Ring Bob.")
    admin.press("Save")
    admin.sees("No problems found")
