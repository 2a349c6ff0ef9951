"""Matches through the generated client, with the right key and with a wrong one."""

import sys

from faqmatch_client import AuthenticatedClient
from faqmatch_client.api.match import match_one
from faqmatch_client.models import MatchRequest

url, key = sys.argv[1:]
body = MatchRequest(query="i lost my card")
assert body.to_dict() == {"query": "i lost my card"}
found, refused = (match_one.sync(client=AuthenticatedClient(url, token), body=body) for token in (key, "wrong"))
sys.stdout.write(f"{found.match.id} {refused.code}\n")
