"""Random uploads from two sources, edits, undos and rollbacks: nothing that a person added is lost unreported.

The model is a set of facts, each a text that a person gave to a subject. A subject is known by a word in its
questions, so the test relies on no id and on nothing that the service stores about origins.
"""

from itertools import count

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from tests.http.uploads import upload

from faqmatch.kb_settings import SMALL_ENCODER

SUBJECTS = {"default": ["parking", "invoices", "dogs", "passwords"], "hats": ["feathers", "ribbons", "sunshine"]}
ANSWERS = ["Ask at the desk about {}.", "We have a leaflet that explains {}."]
FIELD = st.sampled_from(["answer", "questions", "counter_examples", "metadata", "learned"])
PICK = st.integers(0, 20)
ROWS = st.lists(
    st.tuples(st.integers(0, 3), st.sampled_from([0, 0, 1, None])), min_size=1, unique_by=lambda row: row[0]
)
UPLOAD = st.tuples(
    st.sampled_from(list(SUBJECTS)),
    ROWS,
    st.booleans(),
    st.sampled_from(["replace", "merge"]),
    st.sampled_from([None, None, True, False]),
)


def subject_of(entry):
    return entry["questions"][0].split()[-1].rstrip("?")


def facts_in(entry):
    texts = [*entry["questions"], *entry["counter_examples"], entry["answer"], *entry["metadata"].get("note", [])]
    return {(subject_of(entry), text) for text in texts if text.startswith("mine")}


class Editors(RuleBasedStateMachine):
    numbers = count()

    def __init__(self, client, losses):
        super().__init__()
        self.client, self.kb = client, f"kb{next(self.numbers)}"
        self.send("PUT", "", json={"encoder": SMALL_ENCODER, "verifier": None})
        self.losses = losses
        self.facts, self.history, self.texts = set(), {1: set()}, count()

    def teardown(self):
        self.send("DELETE", "")

    def send(self, method, path, **request):
        response = self.client.request(method, f"/kbs/{self.kb}{path}", **request).raise_for_status()
        return response.content and response.json()

    def entries(self):
        return self.send("GET", "/entries")["entries"]

    def stored_facts(self):
        return {fact for entry in self.entries() for fact in facts_in(entry)}

    def restorable(self):
        return [one["edit"] for one in self.send("GET", "/health")["findings"] if one["edit"]]

    def note(self, revision):
        self.history[revision] = set(self.facts)

    @initialize(edits=st.lists(st.tuples(PICK, FIELD), min_size=5, max_size=5, unique=True))
    def fill(self, edits):
        for source, subjects in SUBJECTS.items():
            self.upload(source, [(place, 0) for place in range(len(subjects))], True, "merge", None)
        for pick, field in edits:
            self.edit(pick, field)

    @rule(arguments=UPLOAD)
    def upload_again(self, arguments):
        self.upload(*arguments)

    @rule(pick=PICK, field=FIELD, arguments=UPLOAD)
    def edit_and_upload(self, pick, field, arguments):
        self.edit(pick, field)
        self.upload(*arguments)

    def upload(self, source, rows, has_ids, mode, keep_edits):
        """The rows are numbered from 1 in any order, and one may lack its answer."""
        rows = [(SUBJECTS[source][place], answer) for place, answer in rows if place < len(SUBJECTS[source])]
        lines = [
            f"{number}," * has_ids
            + f"Tell me about {subject}?,{'' if answer is None else ANSWERS[answer].format(subject)}"
            for number, (subject, answer) in enumerate(rows, 1)
        ]
        options = {"source": source, "mode": mode} | ({} if keep_edits is None else {"keep_edits": keep_edits})
        others = [entry for entry in self.entries() if subject_of(entry) not in SUBJECTS[source]]
        report = upload(
            self.client, "\n".join(["id," * has_ids + "question,answer", *lines]), kb=self.kb, **options
        ).json()
        if "code" in report:
            assert report["code"] in ("id_clash", "no_entries")
            return
        entries, lost = self.entries(), self.facts - self.stored_facts()
        assert all(entry in entries for entry in others)
        if lost:
            self.losses.append(lost)
            reported = [one["before"] for one in report["differences"] if one["overwrites"] and one["before"]]
            assert lost <= {fact for entry in reported for fact in facts_in(entry)}
            assert lost <= {fact for one in self.restorable() if one["restored"] for fact in facts_in(one["restored"])}
        self.facts -= lost
        self.note(report["revision"])

    @rule(pick=PICK, field=FIELD)
    def edit(self, pick, field):
        if entries := self.entries():
            entry, text = entries[pick % len(entries)], f"mine {next(self.texts)}"
            changes = {
                "questions": {"questions": [*entry["questions"], text]},
                "learned": {"questions": [*entry["questions"], text], "learned": [*entry["learned"], text]},
                "counter_examples": {"counter_examples": [*entry["counter_examples"], text]},
                "answer": {"answer": text},
                "metadata": {"metadata": {"note": [text]}},
            }[field]
            revision = self.send("PUT", f"/entries/{entry['id']}", json=entry | changes)["revision"]
            self.facts = self.facts - facts_in(entry) | facts_in(entry | changes)
            self.note(revision)

    @rule(pick=PICK)
    def delete(self, pick):
        if entries := self.entries():
            self.facts -= facts_in(entry := entries[pick % len(entries)])
            self.note(self.send("DELETE", f"/entries/{entry['id']}")["revision"])

    @rule(pick=PICK)
    def undo(self, pick):
        revision = max(2, len(self.history) - pick % 4)
        response = self.client.post(f"/kbs/{self.kb}/undo", json={"revision": revision})
        if response.status_code != 409:
            before, after = self.history[revision - 1], self.history[revision]
            self.facts = self.facts - (after - before) | (before - after)
            self.note(response.json()["revision"])

    @rule(pick=PICK)
    def roll_back(self, pick):
        revision = max(2, len(self.history) - pick % 6)
        self.facts = set(self.history[revision])
        self.note(self.send("POST", "/rollback", json={"revision": revision})["revision"])

    @invariant()
    def each_fact_is_with_its_own_subject(self):
        assert self.stored_facts() == self.facts


def test_nothing_that_a_person_added_is_lost_unreported(start):
    client, losses = start(), []
    chosen = settings(max_examples=25, stateful_step_count=12, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(lambda: Editors(client, losses), settings=chosen)
    assert len(losses) >= 5, "Too few uploads overwrote anything, so the run shows little."
