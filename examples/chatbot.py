"""A chatbot backend on faqmatch, in a terminal. Start `make run`, and then: python examples/chatbot.py

It needs only the standard library. FAQMATCH_URL and FAQMATCH_MATCH_KEY point it at another service.
"""

import json
import os
import sys
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

URL = os.environ.get("FAQMATCH_URL", "http://127.0.0.1:8000")
KEY = os.environ.get("FAQMATCH_MATCH_KEY")
HAND_OVER = "I have no answer to that, so I am passing you to a colleague."
SMALL_TALK = {
    "greeting": "Hello! How can I help?",
    "thanks": "You are welcome.",
    "goodbye": "Goodbye!",
    "not_helpful": "I am sorry about that. I am passing you to a colleague.",
}

Json = dict[str, Any]


def post(path: str, **body: object) -> Any:
    """Returns None if the service fails, as a customer is better off with a person than with an error."""
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {KEY}"} if KEY else {})
    try:
        with urlopen(Request(URL + path, json.dumps(body).encode(), headers), timeout=5) as response:
            return json.load(response)
    except OSError as error:
        problem = error.read().decode() if isinstance(error, HTTPError) else error
        print(f"faqmatch at {URL}{path}: {problem}", file=sys.stderr)
        return None


class Conversation:
    """faqmatch keeps no session, so the bot remembers the last turn and sends it along."""

    def __init__(self) -> None:
        self.context: Json = {}
        self.prompts: dict[str, str] = {}

    def reply(self, typed: str) -> None:
        query = self.prompts.get(typed, typed)  # To choose a prompt is to send its text.
        match post("/match", query=query, context=self.context):
            case {"wants_person": True}:
                print("Of course. I am passing you to a colleague.")
            case {"reason": reason} if reason in SMALL_TALK:
                print(SMALL_TALK[reason])
            case {"parts": parts} if any(part["match"] for part in parts):
                self.give_parts(parts)
            case {"outcome": "answer", "match": best}:
                self.give(query, best)
            case {"outcome": "suggest", "candidates": candidates, "request_id": request_id}:
                chosen = choose(candidates)
                # An admin sees it in the inbox. By the request's id, faqmatch knows to leave a follow-up out.
                asked = {"request_id": request_id} if self.context else {"query": query}
                post("/feedback", **asked, id=chosen and chosen["id"])
                self.give(query, chosen)
            case _:
                self.give(query, None)

    def give_parts(self, parts: list[Json]) -> None:
        """Two questions of a message may have the same answer, and one may have none."""
        for part in {part["match"]["id"]: part for part in parts if part["match"]}.values():
            self.give(part["query"], part["match"])
        for part in parts:
            if not part["match"]:
                print(f'I have no answer to "{part["query"]}". Please ask that by itself.')

    def give(self, query: str, entry: Json | None) -> None:
        print(entry["answer"] if entry else HAND_OVER)
        self.context = {"previous_query": query, "previous_id": entry["id"]} if entry else {}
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
