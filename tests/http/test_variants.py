import time

import pytest
from tests.http.test_keys import bearer, make_key
from tests.http.uploads import codes, counts, edit, entry, upload

from faqmatch.dates import start_of
from faqmatch.entries import entry_number
from faqmatch.kb import state

FAQ = """id,question,answer,country,plan,Valid from,Valid until,notes
post,What does postage cost?,Postage is 7 euros.,,,,,checked by Ada
post-uk,What does postage cost?,Postage is 3 pounds.,uk,,,,
post-uk-gold,What does postage cost?,Postage is free.,uk,gold,,,
post-de,What does postage cost?,Postage is 2 euros.,"de, at",,,,
strike,What does postage cost?,We cannot post anything today.,,,2098-05-01,2098-05-01,
tax-uk,Do prices include tax?,They include VAT.,uk,,,,ask Ada
tax-us,Do prices include tax?,Sales tax is added.,us|ca,,,,
voucher,Is there a voucher?,Use AUTUMN.,,,2020-10-01,2020-10-31,
fair,When is the book fair?,In June.,,,2099-06-01,,
hours,When are you open?,From nine to five.,,,,,
"""
POSTAGE = "What does postage cost?"


@pytest.fixture(params=["base", "delta"])
def shop(start, request, monkeypatch):
    """With "delta", edits go to a segment of their own, as they do in a large knowledge base."""
    client = start()
    client.put("/kbs/default", json={"verifier": None})
    assert not codes(upload(client, FAQ).json())
    if request.param == "delta":
        monkeypatch.setattr(state, "REBUILT_UP_TO", 0)
    edit(client, "post-uk", url="https://example.com/uk")
    return client


def ask(client, query=POSTAGE, at=None, previous=None, include_untagged=True, **filters):
    body = {"query": query, "filters": filters, "include_untagged": include_untagged}
    body |= {"context": {"previous_id": previous}} if previous else {}
    return client.post("/match", json=body, headers={"X-Match-At": at} if at else {}).raise_for_status().json()


def answer(*asked, **options):
    return (ask(*asked, **options)["match"] or {}).get("id")


def test_the_variant_with_the_most_filtered_keys_answers_or_else_the_default(shop):
    expected = [
        ({}, "post"),
        ({"country": " UK "}, "post-uk"),
        ({"country": "uk", "include_untagged": False}, "post-uk"),
        ({"country": "uk", "plan": "gold"}, "post-uk-gold"),
        ({"country": "at", "plan": "gold"}, "post-de"),
        ({"country": "ca"}, "post"),
    ]
    for filters, entry_id in expected:
        result = ask(shop, **filters)
        assert (result["match"]["id"], result["match"]["confidence"], result.get("hint")) == (entry_id, 1, None)
        assert [one["question"] for one in result["candidates"]].count(POSTAGE) == 1
    unknown = ask(shop, country="fr")
    assert unknown["match"]["id"] == "post" and "'fr'" in unknown["hint"]
    assert answer(shop, Plan="basic") == "post"
    assert shop.get("/kbs/default/health").json()["counts"] == {"expired": 1}
    assert shop.get("/kbs/default/audiences").json() == {"country": ["at", "ca", "de", "uk", "us"], "plan": ["gold"]}


def test_where_no_variant_is_the_best_the_hint_names_the_key_but_no_value(shop):
    edit(shop, "tax-uk", questions=["do prices include tax", "Must I pay duty on top?"])
    for query in "Do prices include tax?", "Must I pay duty on top?":
        result = ask(shop, query)
        assert (result["outcome"], result["reason"]) == ("suggest", "tie")
        assert {one["id"]: one["confidence"] for one in result["candidates"]} == {"tax-uk": 0.5, "tax-us": 0.5}
        assert result["hint"].endswith("Send one value of 'country' in `filters`.")
    assert answer(shop, "Must I pay duty on top?", country="ca") == "tax-us"
    assert answer(shop, country=["uk", "de"]) is None


def test_a_question_that_is_taught_to_one_variant_counts_for_all(shop):
    taught = "Will I be charged for sending my parcel?"
    for teacher in "post", "post-de":
        edit(shop, teacher, questions=[POSTAGE, taught])
        for query in taught, "will I be charged for sending a parcel":
            for untagged in True, False:
                best = ask(shop, query, country="uk", plan="gold", include_untagged=untagged)["candidates"][0]
                assert (best["id"], best["question"]) == ("post-uk-gold", POSTAGE)
        assert (answer(shop, taught), answer(shop, taught, country="uk")) == ("post", "post-uk")
        edit(shop, teacher, questions=[POSTAGE])


def test_entries_that_share_only_a_further_question_keep_their_own(shop):
    help, hours, tax, gift = "Can you help me?", "When are you open?", "Do prices include tax?", "Do you wrap gifts?"
    edit(shop, "hours", questions=[hours, help])
    edit(shop, "tax-uk", questions=[tax, help, "Any advice?"])
    edit(shop, "post-de", questions=[gift, "Any advice?"])
    edit(shop, "voucher", questions=["Is there a voucher?", help])
    assert [answer(shop, help), answer(shop, help, country="uk")] == ["hours", "tax-uk"]
    assert [answer(shop, hours, country="uk"), answer(shop, gift)] == ["hours", "post-de"]
    assert answer(shop, "Is there a voucher?") != "hours" and answer(shop, gift, country="uk") != "tax-uk"
    assert "'country'" in ask(shop, "Any advice?")["hint"]


def test_a_variant_of_two_entries_leaves_each_its_question(shop):
    edit(shop, "post-de", questions=[POSTAGE, "When are you open?"])
    assert [answer(shop), answer(shop, "When are you open?")] == ["post", "hours"]
    assert answer(shop, "When are you open?", country="de") == "post-de"
    edit(shop, "strike", questions=["When are you open?", POSTAGE])
    assert [answer(shop), answer(shop, "When are you open?")] == ["post", "hours"]


def test_a_click_in_an_azure_bot_gets_the_variant_for_its_filters(shop):
    edit(shop, "post", valid_from="2020-01-01")
    click = {"qnaId": entry_number("post-uk"), "strictFilters": [{"name": "country", "value": "uk"}]}
    answers = shop.post("http://testserver/qnamaker/knowledgebases/default/generateAnswer", json=click).json()
    assert answers["answers"][0]["answer"] == "Postage is 3 pounds."


def test_an_entry_is_served_only_within_its_dates_with_no_write(shop, monkeypatch):
    def shown(query, **options):
        return {one["id"] for one in ask(shop, query, **options)["candidates"]}

    assert not {"voucher", "fair"} & (shown("Is there a voucher?") | shown("When is the book fair?"))
    assert answer(shop, "Is there a voucher?", at="2020-10-31T23:59:59Z") == "voucher"
    assert "voucher" not in shown("Is there a voucher?", at="2020-11-01")
    by_number = {"question": "", "qnaId": entry_number("voucher")}
    azure = shop.post("http://testserver/qnamaker/knowledgebases/default/generateAnswer", json=by_number)
    assert azure.is_success and "AUTUMN" not in azure.text
    monkeypatch.setattr(time, "time", lambda: start_of("2098-05-01T12:00"))
    assert [answer(shop), answer(shop, country="uk", plan="gold")] == ["strike", "strike"]


def test_a_dated_variant_overrides_only_for_its_own_audience(shop):
    edit(shop, "post-de", valid_from="2020-01-01")
    assert [answer(shop), answer(shop, country="uk"), answer(shop, country="de")] == ["post", "post-uk", "post-de"]
    edit(shop, "post", valid_from="2020-01-01")
    assert answer(shop, at="2098-05-01") == "strike"


def test_only_an_admin_may_ask_at_another_time(shop):
    headers = bearer(make_key(shop, "match")["key"]) | {"X-Match-At": "2099-06-01"}
    assert shop.post("/match", json={"query": "When is the book fair?"}, headers=headers).status_code == 403
    assert shop.post("/match", json={"query": "x"}, headers={"X-Match-At": "soon"}).status_code == 422


def test_prompts_obey_the_filters_and_the_dates(shop):
    targets = {"Postage": "post", "US tax": "tax-us", "Voucher": "voucher", "To Germany": "post-de"}
    edit(shop, "hours", prompts=[{"text": text, "id": entry_id} for text, entry_id in targets.items()])

    def offered(**filters):
        return [one["id"] for one in ask(shop, "When are you open?", **filters)["match"]["prompts"]]

    assert (offered(), offered(country="uk")) == (["post", "tax-us", "post-de"], ["post-uk"])
    assert answer(shop, "Postage", previous="hours", country="uk") == "post-uk"
    assert answer(shop, "To Germany", previous="hours") == "post-de"
    assert answer(shop, "US tax", previous="hours") == "tax-us"
    assert answer(shop, "Voucher", previous="hours") != "voucher"


def test_rows_without_ids_go_to_the_variant_with_their_audience_and_dates(start):
    client, header = start(), "question,answer,country,valid_until\n"
    client.put("/kbs/default", json={"verifier": None})
    upload(client, header + "Fee?,7 euros.,,\nFee?,3 pounds.,uk,\n")
    assert counts(upload(client, header + "Fee?,4 pounds.,uk,\n").json())[:3] == [0, 1, 0]
    assert counts(upload(client, header + "Fee?,None this year.,,2099-01-01\n").json())[:3] == [1, 0, 0]
    assert counts(upload(client, header + "Fee?,2 euros.,de,\n").json())[:3] == [1, 0, 0]
    assert [entry(client, one)["answer"] for one in ("fee", "fee--2")] == ["7 euros.", "4 pounds."]
