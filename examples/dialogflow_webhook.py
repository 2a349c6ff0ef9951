"""A Dialogflow ES webhook on faqmatch. Run it with: uvicorn dialogflow_webhook:app --port 8080

Turn on fulfillment for the Default Fallback Intent, and give the webhook the header `Authorization: Bearer KEY`, with
a match key. The webhook passes that header on, so it holds no key itself. FAQMATCH_URL names the service.
"""

import os
from typing import Annotated, Any

import httpx
from fastapi import FastAPI, Header, HTTPException

URL = os.environ.get("FAQMATCH_URL", "http://127.0.0.1:8000")

app = FastAPI()


@app.post("/")
def fulfil(call: dict[str, Any], authorization: Annotated[str, Header()]) -> dict[str, Any]:
    turn, context_name = call["queryResult"], f"{call['session']}/contexts/faq"
    kept = next((one["parameters"] for one in turn.get("outputContexts", []) if one["name"] == context_name), {})
    # Dialogflow adds parameters of its own to a context, and faqmatch refuses fields that it does not know.
    asked = {
        "query": turn["queryText"],
        "context": {name: kept.get(name) for name in ("previous_id", "previous_query")},
    }
    response = httpx.post(f"{URL}/match", json=asked, headers={"Authorization": authorization}, timeout=4)
    if response.is_error:
        raise HTTPException(response.status_code, response.text)
    result = response.json()

    if result["wants_person"] or result["reason"] == "not_helpful":
        return {"followupEventInput": {"name": "HAND_OVER"}}  # Give this event to the intent that fetches a person.
    if best := result["match"]:
        text, choices = best["answer"], [prompt["text"] for prompt in best["prompts"]]
    elif result["outcome"] == "suggest":
        text, choices = "Did you mean:", [candidate["question"] for candidate in result["candidates"]]
    else:
        return {}  # Dialogflow then gives the intent's own response.
    quick_replies = [{"quickReplies": {"quickReplies": choices}}] if choices else []
    remembered = {"previous_query": turn["queryText"], "previous_id": best and best["id"]}
    return {
        "fulfillmentText": text,
        "fulfillmentMessages": [{"text": {"text": [text]}}, *quick_replies],
        "outputContexts": [{"name": context_name, "lifespanCount": 2, "parameters": remembered}],
    }
