"""The views that need an LLM, against a service of their own that has a mock endpoint."""

import json

from playwright.sync_api import expect
from tests.admin.conftest import CARD, HOURS, admin_of
from tests.models.conftest import endpoint  # noqa: F401
from tests.servers import Faqmatch

WRITTEN = {CARD["answer"]: ["my card has gone missing", "stolen card"], HOURS["answer"]: ["when are you open"]}
DOUBTFUL = "someone took the card out of my wallet on the bus"


def replying(request):
    asked = json.loads(request["messages"][1]["content"])
    if "message" in asked:
        return json.dumps({"choice": 1, "probability": 1})
    return json.dumps({"questions": WRITTEN[asked["entry"]["answer"]], "near_misses": []})


def test_an_admin_generates_questions_and_accepts_verdicts(endpoint, browser):  # noqa: F811
    endpoint.reply = replying
    with Faqmatch() as server, admin_of(server, browser) as admin:
        admin.create(CARD, HOURS)
        admin.visit("Settings")
        admin.sees("That takes 2 calls")
        admin.press("Generate questions")
        admin.sees("Entries that have them: 2 of 2.")
        admin.is_accessible()

        admin.open("Entries")
        admin.press("Edit I have lost my card")
        admin.page.get_by_role("dialog").get_by_text("Generated questions").click()
        admin.press("Remove stolen card")
        admin.press("Save")
        admin.sees("Saved")
        assert admin.entry("card")["generated"]["questions"] == ["my card has gone missing"]

        # The band follows the threshold, so with this one any match that is not exact leaves doubt.
        admin.api("PATCH", json={"verifier": "llm", "threshold": 1})
        admin.client.post("/match", json={"kb": admin.kb, "query": DOUBTFUL, "threshold": 0.5})
        admin.open("Quality")
        admin.sees("Calls today: 1 of 5,000.")
        admin.open("Inbox")
        admin.sees(DOUBTFUL)
        admin.is_accessible()
        admin.press("Accept 1 verdict")
        expect(admin.page.get_by_text("Sorted by the language model")).to_have_count(0)
        assert admin.entry("card")["learned"] == [DOUBTFUL]
        admin.undo()
        assert admin.entry("card")["learned"] == []
