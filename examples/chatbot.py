"""A chatbot backend on faqmatch, in a terminal. Start `make run`, and then: python examples/chatbot.py

It needs only the standard library. FAQMATCH_URL and FAQMATCH_MATCH_KEY point it at another service.
"""

import json
import os
import sys
from typing import Any
from urllib.request import Request, urlopen

URL = os.environ.get("FAQMATCH_URL", "http://127.0.0.1:8000")
KEY = os.environ.get("FAQMATCH_MATCH_KEY")
HAND_OVER = "I have no answer to that, so I am passing you to a colleague."
SMALL_TALK = {
    "greeting": "Hello! How can I help?",
    "thanks": "You are welcome.",
    "goodbye": "Goodbye!",
    "wants_person": "Of course. I am passing you to a colleague.",
}

Json = dict[str, Any]


def post(path: str, **body: object) -> Any:
    """Returns None if the service fails, as a customer is better off with a person than with an error."""
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {KEY}"} if KEY else {})
    try:
        with urlopen(Request(URL + path, json.dumps(body).encode(), headers), timeout=5) as response:
            return json.load(response)
    except OSError as error:
        print(f"faqmatch at {URL}{path}: {error}", file=sys.stderr)
        return None


class Conversation:
    """faqmatch keeps no session, so the bot remembers the last turn and sends it along."""

    def __init__(self) -> None:
        self.context: Json = {}
        self.prompts: dict[str, str] = {}

    def reply(self, typed: str) -> None:
        query = self.prompts.get(typed, typed)  # To choose a prompt is to send its text.
        match post("/match", query=query, context=self.context):
            case {"reason": reason} if reason in SMALL_TALK:
                print(SMALL_TALK[reason])
            case {"parts": [_, *_] as parts}:
                for part in parts:
                    self.give(part["query"], part["match"])
            case {"outcome": "answer", "match": best}:
                self.give(query, best)
            case {"outcome": "suggest", "candidates": candidates}:
                chosen = choose(candidates)
                post("/feedback", query=query, id=chosen and chosen["id"])  # An admin sees it in the inbox.
                self.give(query, chosen)
            case _:
                self.give(query, None)

    def give(self, query: str, entry: Json | None) -> None:
        print(entry["answer"] if entry else HAND_OVER)
        self.context = {"previous_query": query, "previous_id": entry and entry["id"]}
        self.prompts = numbered([prompt["text"] for prompt in entry["prompts"]] if entry else [])


def choose(candidates: list[Json]) -> Json | None:
    print("Did you mean:")
    shown = numbered([candidate["question"] for candidate in candidates])
    typed = input("Type a number, or just Enter for none: ").strip()
    return candidates[int(typed) - 1] if typed in shown else None


def numbered(choices: list[str]) -> dict[str, str]:
    """Prints the choices, and returns them by their numbers."""
    by_number = {str(number): choice for number, choice in enumerate(choices, 1)}
    for number, choice in by_number.items():
        print(f"  {number}. {choice}")
    return by_number


if __name__ == "__main__":
    conversation = Conversation()
    try:
        while typed := input("> ").strip():
            conversation.reply(typed)
    except (EOFError, KeyboardInterrupt):
        print()
