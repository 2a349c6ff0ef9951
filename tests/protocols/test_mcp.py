"""The official SDK's client, over HTTP and stdio."""

import asyncio
import os
import subprocess
import sys

import httpx
import httpx2
import pytest
from click.testing import CliRunner
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from tests.servers import FAQMATCH, FIXTURES

from faqmatch.entries import LabelledQuery
from faqmatch.formats import read_queries
from faqmatch_api.cli import main

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def over_http(server, steps, key=None, mode="auto"):
    async def run():
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {key or server.key}"}, timeout=60) as http,
            Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode) as client,
        ):
            await steps(client)

    asyncio.run(run())


async def called(client, tool, **arguments):
    """The structured result, or the text of a refusal."""
    result = await client.call_tool(tool, arguments)
    return result.content[0].text if result.is_error else result.structured_content


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_tools_give_what_the_routes_give(server, feedback_on, mode):
    asked = {"query": "Is there a charge?", "context": {"previous_id": "card-lost"}, "top_k": 2, "min_revision": 1}

    async def steps(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools.keys() == {"match", "list_kbs", "feedback"} and "I don't know" in tools["match"].description
        result = await called(client, "match", **asked)
        assert result["match"]["id"] == "card-fee"
        assert result == server.client.post("/match", json=asked).json() | {"request_id": result["request_id"]}
        explained = await called(client, "match", query=server.learned.upper() + "!", explain=True)
        assert explained["match"]["id"] == "card-lost" and server.learned not in str(explained["candidates"])
        assert await called(client, "list_kbs") == {"kbs": ["default", "shop"]}
        assert await called(client, "feedback", query=f"zebra {mode}", id="card-lost") == {"status": "pending"}

    over_http(server, steps, mode=mode)
    assert feedback_on(f"zebra {mode}") == ["card-lost"]


def test_objects_and_numbers_may_come_as_json_in_a_string(server):
    async def steps(client):
        context = '{"previous_id": "card-lost"}'
        result = await called(client, "match", query="Is there a charge?", context=context, top_k="1", filters="null")
        assert (result["match"]["id"], len(result["candidates"])) == ("card-fee", 1)
        assert (await called(client, "match", query="42", context=context))["outcome"]
        assert "context" in await called(client, "match", query="why?", context="we spoke of cards")

    over_http(server, steps)


def test_keys_and_limits_hold_as_for_match(server):
    async def steps(client):
        assert await called(client, "list_kbs") == {"kbs": ["shop"]}
        assert "opens only" in await called(client, "match", query="i lost my card")
        assert "opens only" in await called(client, "feedback", query="i lost my card", id=None)
        assert "FAQMATCH_MAX_QUERY_CHARS" in await called(client, "match", query="a" * 20_001, kb="shop")
        assert "top_k" in await called(client, "match", query="why?", kb="shop", top_k=0)
        with pytest.raises(MCPError, match="no tool 'delete'"):
            await client.call_tool("delete", {})

    over_http(server, steps, server.shop_key)


def test_a_refused_request_gets_a_json_rpc_error(server):
    url, key = f"{server.url}/mcp", {"Authorization": f"Bearer {server.key}", "Content-Type": "application/json"}
    refused = [
        httpx.post(url, json=LIST),
        httpx.get(url, headers=key),
        httpx.post(url, content=iter([b" " * 3_000_000]), headers=key),
        httpx.post(url, content=b"{", headers=key | {"Accept": "application/json, text/event-stream"}, timeout=60),
    ]
    assert [response.status_code for response in refused] == [401, 405, 413, 400]
    assert all(response.json()["jsonrpc"] == "2.0" and response.json()["error"]["message"] for response in refused)


def test_a_web_page_cannot_use_an_open_service(start):
    client = start(open_match=True)
    del client.headers["Authorization"]
    assert client.post("/mcp", json=LIST).json()["result"]["tools"]
    assert client.post("/mcp", json=LIST, headers={"Origin": "http://example.com"}).status_code == 403


def test_an_agent_gets_a_passage_and_a_link_in_place_of_an_article(start):
    client, url = start(), "https://example.com/returns"
    sections = [f"## Step {number}\n\nPack item {number} in its box, and tape the box shut." for number in range(40)]
    article = "\n\n".join([*sections, "## Bicycles\n\nA courier collects a returned bicycle from your door."])
    client.put("/kbs/default", json={"verifier": None})
    client.post("/kbs/default/entries", json={"questions": ["Returns"], "answer": article, "url": url})

    def best(**arguments):
        call = {"method": "tools/call", "params": {"name": "match", "arguments": {"threshold": 0, **arguments}}}
        return client.post("/mcp", json=LIST | call).json()["result"]["structuredContent"]["match"]

    detail, opening = best(query="does a courier collect a returned bicycle?"), best(query="Returns")
    assert "courier" in detail["answer"] and (detail["passage"], detail["url"]) == (detail["answer"], url)
    assert max(len(detail["answer"]), len(opening["answer"])) <= 1_500
    assert best(query="Returns", whole_answer=True)["answer"] == article


def test_a_file_is_served_on_stdio(tmp_path):
    kept = tmp_path / "feedback.csv"
    arguments = [*FAQMATCH[1:], "mcp", str(FIXTURES / "bank.csv"), "--feedback", str(kept)]

    async def steps():
        async with Client(StdioServerParameters(command=FAQMATCH[0], args=arguments, env=dict(os.environ))) as client:
            assert (await called(client, "match", query="i lost my card"))["match"]["id"] == "card-lost"
            assert (await called(client, "match", query="who painted the Mona Lisa?"))["outcome"] == "none"
            assert await called(client, "list_kbs") == {"kbs": ["default"]}
            assert "no knowledge base" in await called(client, "match", query="why?", kb="other")
            assert "no entry" in await called(client, "feedback", query="why?", id="nothing")
            kept.mkdir()
            assert "cannot be written" in await called(client, "feedback", query="why?", id=None)
            kept.rmdir()
            await called(client, "feedback", query="card gone", id="card-lost")
            await called(client, "feedback", query="why?", id=None)

    asyncio.run(steps())
    labelled = [LabelledQuery("card gone", ("card-lost",)), LabelledQuery("why?")]
    assert list(read_queries(kept.read_bytes(), kept.name)) == labelled


def test_a_mistyped_feedback_file_is_refused_at_the_start(tmp_path):
    arguments = ["mcp", str(FIXTURES / "bank.csv"), "--feedback", str(tmp_path / "mistyped" / "feedback.csv")]
    assert "There is no folder" in CliRunner().invoke(main, arguments).stderr


def test_the_sdk_is_not_imported_until_it_is_used():
    script = "import sys, faqmatch_api.cli, faqmatch_api.http.app; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
