"""The CPU time of a match with filters and variants, relative to one without: python -m benchmarks.variants

The verifier is off, because its time is the same in both and would hide the difference.
"""

import argparse
import random
import time
from dataclasses import replace
from itertools import product

from faqmatch import Entry, Matcher

_ACTIONS = "cancel change renew return track pay-for insure repair register upgrade".split()  # noqa: SIM905
_KINDS = "red blue small large folding electric wooden steel used rented".split()  # noqa: SIM905
_THINGS = "bike lamp desk phone kettle tent camera sofa printer watch".split()  # noqa: SIM905
_AUDIENCES = [{"country": ["uk"]}, {"country": ["uk"], "plan": ["plus"]}, {"country": ["de, at"]}]
_FILTERS = [{"country": "UK"}, {"country": "uk", "plan": "plus"}, {"country": "at"}, {"country": "de", "plan": "plus"}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=1_000, help="At most 1,000. Each has five variants.")
    parser.add_argument("--queries", type=int, default=500)
    given, chance = parser.parse_args(), random.Random(0)
    subjects = chance.sample([f"{a} my {k} {t}" for a, k, t in product(_ACTIONS, _KINDS, _THINGS)], given.questions)
    plain = [
        Entry(str(number), (f"How do I {subject}?", f"Can I {subject}?"), f"See leaflet {number}.")
        for number, subject in enumerate(subjects)
    ]
    variants = [
        replace(
            entry, id=f"{entry.id}-{number}", questions=entry.questions[:1], answer=f"{entry.answer} {number}", **own
        )
        for entry in plain
        for number, own in enumerate([*({"metadata": one} for one in _AUDIENCES), {"valid_until": "2020-01-01"}])
    ]
    without, with_variants = (Matcher(entries, verifier=None) for entries in (plain, plain + variants))
    cases = {
        "no variants, no filters": lambda query, _: without.match(query),
        "variants, no filters": lambda query, _: with_variants.match(query),
        "variants and filters": lambda query, own: with_variants.match(query, filters=own, include_untagged=True),
    }
    seconds = dict.fromkeys(cases, 0.0)
    for name, run in cases.items():
        run(name, _FILTERS[0])
    for number in range(given.queries):
        subject, filters = chance.choice(subjects), chance.choice(_FILTERS)
        # The cases take turns, so that the machine's load falls on all alike. No query repeats, so no cache helps.
        for name, run in chance.sample(list(cases.items()), len(cases)):
            query = f"I would like to {subject}, order {number}{chance.randrange(1000)}"
            started = time.process_time()
            run(query, filters)
            seconds[name] += time.process_time() - started
    for name, spent in seconds.items():
        print(f"{name:24} {1000 * spent / given.queries:6.2f} ms {spent / seconds['no variants, no filters']:5.2f}")


if __name__ == "__main__":
    main()
