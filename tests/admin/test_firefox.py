"""The main path in a second browser engine. Playwright cannot drive a stock Firefox, so Mozilla's own client does."""

import shutil
from uuid import uuid4

import pytest
from marionette_driver import By
from marionette_driver.marionette import Marionette
from tests.servers import ADMIN_KEY, FIXTURES, free_port

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


class Firefox:
    def __init__(self, driver):
        self.driver = driver

    def find(self, path):
        return self.driver.find_element(By.XPATH, path)

    def sees(self, text):
        self.find(f'//*[contains(text(), "{text}")]')

    def press(self, name):
        self.find(f'//*[self::a or self::button][not(@aria-disabled)][@aria-label="{name}" or .="{name}"]').click()

    def type(self, label, text):
        self.find(f'//*[@id=//label[.="{label}"]/@for]').send_keys(text)


@pytest.fixture
def firefox(tmp_path):
    if FIREFOX is None:
        pytest.skip("Firefox is not installed.")
    driver = Marionette(bin=FIREFOX, port=free_port(), headless=True, workspace=tmp_path, gecko_log=tmp_path / "log")
    try:
        driver.start_session()
        driver.timeout.implicit = 30
        yield Firefox(driver)
    finally:
        driver.cleanup()


def test_a_file_is_uploaded_a_message_is_taught_and_an_edit_is_undone(server, firefox):
    def loan():
        return server.client.get(f"/kbs/{kb}/entries/loan").json()

    kb = uuid4().hex[:8]
    firefox.driver.navigate(f"{server.url}/admin#/?kb={kb}")
    firefox.type("Admin key", ADMIN_KEY)
    firefox.press("Sign in")
    firefox.find('//input[@type="file"]').send_keys(str(FIXTURES / "bank.csv"))
    firefox.press("Confirm and import")
    firefox.sees("is live")

    server.client.patch(f"/kbs/{kb}", json={"keep_queries": True}).raise_for_status()
    server.client.post("/feedback", json={"kb": kb, "query": "I need some dosh", "id": "loan"})
    firefox.press("Inbox")
    for _ in ("untick", "tick"):
        firefox.find('//article//input[@type="checkbox"]').click()
    firefox.press("Add here: Can I get a personal loan?")
    firefox.press("Try it")
    firefox.sees("from £1,000 to £25,000")

    firefox.press("Edit: Can I get a personal loan?")
    firefox.type("Answer", " **Ask us.**")
    firefox.press("Save")
    firefox.find('//section[contains(@class, "verdict")]//strong[.="Ask us."]')
    firefox.press("Undo")
    firefox.sees("The change was undone.")
    assert (loan()["learned"], "Ask us" in loan()["answer"]) == (["I need some dosh"], False)
    firefox.press("Health")
    firefox.find('//main[.//h1="Health"]//h2')
