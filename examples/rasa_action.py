"""A Rasa custom action on faqmatch. Put it in your `actions` folder. It needs: pip install rasa-sdk httpx

In domain.yml, list the action `action_faq`, and a slot `faq_context` of the type `any`. Then run the action for the
intent `nlu_fallback`. It calls your `action_hand_over` when a person is needed.
FAQMATCH_URL and FAQMATCH_MATCH_KEY name the service.
"""

import os
from typing import Any

import httpx
from rasa_sdk import Action, Tracker
from rasa_sdk.events import FollowupAction, SlotSet
from rasa_sdk.executor import CollectingDispatcher

URL = os.environ.get("FAQMATCH_URL", "http://127.0.0.1:8000")
KEY = os.environ.get("FAQMATCH_MATCH_KEY")


class ActionFaq(Action):
    def name(self) -> str:
        return "action_faq"

    async def run(self, dispatcher: CollectingDispatcher, tracker: Tracker, domain: Any) -> list[dict[str, Any]]:
        query = tracker.latest_message["text"]
        async with httpx.AsyncClient(headers={"Authorization": f"Bearer {KEY}"} if KEY else {}) as client:
            response = await client.post(
                f"{URL}/match", json={"query": query, "context": tracker.get_slot("faq_context")}
            )
        result = response.raise_for_status().json()

        if result["wants_person"] or result["reason"] == "not_helpful":
            return [FollowupAction("action_hand_over")]
        if best := result["match"]:
            dispatcher.utter_message(best["answer"], buttons=buttons([prompt["text"] for prompt in best["prompts"]]))
        elif result["outcome"] == "suggest":
            dispatcher.utter_message(
                "Did you mean:", buttons=buttons([one["question"] for one in result["candidates"]])
            )
        else:
            dispatcher.utter_message("Sorry, I have no answer to that.")
        return [SlotSet("faq_context", {"previous_query": query, "previous_id": best and best["id"]})]


def buttons(texts: list[str]) -> list[dict[str, str]]:
    return [{"title": text, "payload": text} for text in texts]
