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


def post(path: str, **body: object) -> Any:
    """None if the service fails: a customer is better off with a person than with an error."""
    headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {KEY}"} if KEY else {})
    try:
        with urlopen(Request(URL + path, json.dumps(body).encode(), headers), timeout=5) as response:
            return json.load(response)
    except OSError as error:
        print(f"faqmatch at {URL}{path}: {error}", file=sys.stderr)
        return None


def reply(query: str) -> str:
    match post("/match", query=query):
        case {"outcome": "answer", "match": best}:
            return best["answer"]
        case {"outcome": "suggest", "candidates": candidates}:
            chosen = choose(candidates)
            post("/feedback", query=query, id=chosen and chosen["id"])  # an admin sees it in the inbox
            return chosen["answer"] if chosen else HAND_OVER
        case _:
            return HAND_OVER


def choose(candidates: list[dict[str, Any]]) -> dict[str, Any] | None:
    numbered = {str(number): candidate for number, candidate in enumerate(candidates, 1)}
    print("Did you mean:")
    for number, candidate in numbered.items():
        print(f"  {number}. {candidate['question']}")
    return numbered.get(input("Type a number, or just Enter for none: ").strip())


if __name__ == "__main__":
    try:
        while query := input("> ").strip():
            print(reply(query))
    except (EOFError, KeyboardInterrupt):
        print()
