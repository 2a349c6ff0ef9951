import pytest
from playwright.sync_api import expect


@pytest.fixture
def folder(admin, allowed_folder):
    (folder := allowed_folder / admin.kb).mkdir()
    for name in ("hats", "shoes", "socks"):
        (folder / f"{name}.md").write_text(f"# On {name}\n\nAll about <b>{name}</b>.")
    return folder


def test_an_address_is_previewed_confirmed_and_followed(admin, folder):
    admin.visit("Sources")
    admin.type("Address", str(folder))
    admin.press("Preview")
    admin.sees("On shoes")
    admin.is_accessible()
    assert admin.client.get(f"/kbs/{admin.kb}").status_code == 404
    admin.press("Confirm and sync")
    admin.sees("3 entries. Last sync")
    with admin.page.expect_response(lambda response: response.url.endswith("/sources")):
        admin.page.get_by_label(f"Sync {admin.kb}").select_option("Every day")
    expect(admin.page.locator("[aria-busy]")).to_have_count(0)

    (folder / "hats.md").unlink()
    (folder / "shoes.md").unlink()
    admin.press("Sync now")
    admin.sees("2 entries that the source lacks will be removed.")
    admin.press("Confirm and sync")
    admin.sees("1 entry. Last sync")
    assert admin.api("GET", f"/sources/{admin.kb}")["every_minutes"] == 1440

    (folder / "socks.md").unlink()
    admin.press("Sync now")
    admin.press("Close")
    admin.sees("The last good one was")
    admin.sees("No page or file of the source could be fetched.")
    admin.is_accessible()
    admin.press("Delete…")
    admin.press("Delete")
    admin.sees("Deleted")
    assert admin.api("GET", "/sources") == {"sources": []}


def test_a_folder_that_is_not_allowed_is_refused_in_plain_words(admin, tmp_path):
    admin.refusals = [422]
    admin.visit("Sources")
    admin.type("Address", str(tmp_path))
    admin.press("Preview")
    admin.sees("ask the operator to allow the folder")
