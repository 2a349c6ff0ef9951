"""Two replicas behind HAProxy, restarted in turn under load."""

from collections import Counter
from itertools import count

import httpx
from tests.faults.traffic import BANK, QUERY, entry, repeating
from tests.servers import ADMIN_KEY, Faqmatch, Haproxy, wait_until


def restart_in_turn(database_url, mode):
    """Returns how often each kind of request got each status, refusal or error of the connection."""
    outcomes, numbers = [], count()
    with (
        Faqmatch(BANK, database_url=database_url, drain_seconds=2) as one,
        Faqmatch(BANK, database_url=database_url, drain_seconds=2) as other,
        Haproxy(one, other, mode=mode) as proxy,
        httpx.Client(
            base_url=proxy.url, headers={"Authorization": f"Bearer {ADMIN_KEY}"}, timeout=60, trust_env=False
        ) as client,
    ):

        def send(kind, method, path, body, headers=None):
            try:
                response = client.request(method, path, json=body, headers=headers)
            except httpx.TransportError as error:
                outcomes.append((kind, repr(error)))
                return None
            outcomes.append((kind, response.status_code if response.is_success else response.text))
            return response.json() if response.is_success else None

        def match():
            if found := send("match", "POST", "/match", QUERY):
                assert found["match"]["id"] == "card-lost"

        def match_and_hang_up():
            """Else no connection would be made to a replica that has just started."""
            send("match", "POST", "/match", QUERY, {"Connection": "close"})

        def write_and_read():
            new = entry("new", str(next(numbers)))
            if receipt := send("write", "PUT", "/kbs/default/entries/new", new):
                asked = {"query": new["questions"][0], "min_revision": receipt["revision"]}
                if found := send("match", "POST", "/match", asked):
                    assert found["match"]["answer"] == new["answer"]

        one.client.put("/kbs/default/entries/new", json=entry("new", "first")).raise_for_status()
        with repeating(match, match, match_and_hang_up, write_and_read):
            for replica in (one, other):
                _await_traffic(replica)
                assert replica.stop() == 0
                replica.start()
                _await_traffic(replica)
    return Counter(outcomes)


def _await_traffic(replica):
    wait_until(lambda: 'route="/match"' in replica.client.get("/metrics").text)
