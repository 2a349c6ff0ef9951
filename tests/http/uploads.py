"""What the tests of imports share."""


def upload(client, text, name="faq.csv", kb="default", **parameters):
    return client.post(f"/kbs/{kb}/import", params=parameters, files={"file": (name, text)})


def counts(report):
    return [report[name] for name in ("added", "changed", "removed", "unchanged", "revision")]


def codes(report):
    return [warning["code"] for warning in report["warnings"]]


def entry(client, entry_id, kb="default"):
    return client.get(f"/kbs/{kb}/entries/{entry_id}").raise_for_status().json()


def edit(client, entry_id, **fields):
    """Changes some fields of an entry, as the admin page would."""
    client.put(f"/kbs/default/entries/{entry_id}", json=entry(client, entry_id) | fields).raise_for_status()
