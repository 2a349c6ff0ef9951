"""The programs in examples/, against a real service and their own frameworks."""

import os
import subprocess
import sys
from runpy import run_path

import httpx
import pytest
from fastapi.testclient import TestClient
from tests.servers import EXAMPLES, Process, free_port

FRAMEWORKS = EXAMPLES.parent / ".venv-examples/bin/python"
needs_frameworks = pytest.mark.skipif(not FRAMEWORKS.exists(), reason="`make test` installs the frameworks.")
NO_FIT = "who painted the Mona Lisa?"


@pytest.fixture(autouse=True)
def variables(server, monkeypatch):
    monkeypatch.setenv("FAQMATCH_URL", server.url)
    monkeypatch.setenv("FAQMATCH_MATCH_KEY", server.key)


def output(*command, typed=None):
    done = subprocess.run(command, cwd=EXAMPLES, input=typed, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_chatbot_holds_a_conversation():
    turns = {
        "hello": "How can I help?",
        "i lost my card": "1. What about the fee?",
        "1": "A replacement is free.",
        "pin\n1": "Did you mean",
        NO_FIT: "I have no answer",
        "let me talk to a human": "Of course.",
        "that did not help": "I am sorry about that.",
        "I want to speak to a human about my lost card": "Of course.",
        "too long " * 3_000: "I have no answer",
        "How do I change my PIN? How can I change my PIN?": "Choose PIN services",
        f"How do I get a bank statement? And {NO_FIT}": f'in the app.\nI have no answer to "{NO_FIT}"',
    }
    replies = output(sys.executable, "chatbot.py", typed="\n".join(turns) + "\n").split("> ")[1:-1]
    for expected, reply in zip(turns.values(), replies, strict=True):
        assert reply.count(expected) == 1


def test_the_chatbots_feedback_keeps_a_follow_up_out_of_the_inbox(feedback_on):
    typed = "Can I get a personal loan?\nand the card?\n1\n"
    assert "Did you mean" in output(sys.executable, "chatbot.py", typed=typed)
    assert feedback_on("and the card?") == []


def test_the_dialogflow_webhook_keeps_context_between_turns(server):
    webhook = TestClient(run_path(str(EXAMPLES / "dialogflow_webhook.py"))["app"])

    def say(text, contexts=(), key=server.key):
        call = {
            "session": "projects/p/agent/sessions/s",
            "queryResult": {"queryText": text, "outputContexts": contexts},
        }
        return webhook.post("/", json=call, headers={"Authorization": f"Bearer {key}"})

    first = say("i lost my card").json()
    (prompt,) = first["fulfillmentMessages"][1]["quickReplies"]["quickReplies"]
    assert say(prompt, first["outputContexts"]).json()["fulfillmentText"] == "A replacement is free."
    assert say("get me a real person").json() == {"followupEventInput": {"name": "HAND_OVER"}}
    assert say(NO_FIT).json() == {} and say(prompt, key="wrong").status_code == 401


@needs_frameworks
def test_the_langchain_retriever_gives_a_document_or_none(server):
    thrice = "How do I change my PIN? How can I change my PIN? How do I get a bank statement?"
    script = f"""from langchain_retriever import FaqRetriever
found = FaqRetriever(url={server.url!r}, key={server.key!r}).batch(["i lost my card", {NO_FIT!r}, {thrice!r}])
print([sorted(document.id for document in documents) for documents in found])"""
    assert output(FRAMEWORKS, "-c", script).strip() == "[['card-lost'], [], ['pin-change', 'statement']]"


@needs_frameworks
def test_the_rasa_action_keeps_context_in_a_slot():
    port = free_port()
    command = [FRAMEWORKS, "-m", "rasa_sdk", "--actions", "rasa_action", "--port", port]

    def say(text, context=None):
        tracker = {"sender_id": "a", "slots": {"faq_context": context}, "latest_message": {"text": text}, "events": []}
        call = {"next_action": "action_faq", "tracker": tracker, "domain": {}}
        done = httpx.post(f"http://127.0.0.1:{port}/webhook", json=call, timeout=60).raise_for_status().json()
        return (done["responses"][0], done["events"][0]["value"]) if done["responses"] else done["events"][0]["name"]

    with Process(command, port, cwd=EXAMPLES, env=os.environ | {"SANIC_HOST": "127.0.0.1"}):
        first, context = say("i lost my card")
        assert say(first["buttons"][0]["payload"], context)[0]["text"] == "A replacement is free."
        assert "no answer" in say(NO_FIT)[0]["text"]
        assert say("that did not help") == "action_hand_over"
