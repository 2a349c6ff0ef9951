"""One system in a process of its own: python contestant.py NAME KB

Each line on stdin is a JSON list of queries. It is answered by a line with the seconds, id and score of each.
"""

import json
import sys
from pathlib import Path
from time import perf_counter

from peers import MODEL, PEERS, TOP_K, Ask, rows_of


def faqmatch(kb: Path) -> Ask:
    from faqmatch import Matcher

    matcher = Matcher.from_file(kb)

    def ask(query: str) -> tuple[str, float]:
        best = matcher.match(query).candidates[0]
        return best.id, best.confidence

    return ask


def encoder_alone(_: Path) -> Ask:
    from faqmatch_index.hub import locate
    from faqmatch_index.models import Encoder

    encoder = Encoder(locate(MODEL, "encoder"))
    return lambda query: (None, encoder.encode(query).item(0))


def plain_faiss(kb: Path) -> Ask:
    from faqmatch_index.hub import locate
    from faqmatch_index.models import Encoder
    from faqmatch_index.neighbours import VectorIndex

    encoder, rows = Encoder(locate(MODEL, "encoder")), rows_of(kb)
    index = VectorIndex.of(encoder.encode_many([question for question, _ in rows]))

    def ask(query: str) -> tuple[str, float]:
        row = index.nearest(vector := encoder.encode(query), TOP_K)[0]
        return rows[row][1], float(index.table.bulk[row] @ vector)

    return ask


OURS = {"our encoder alone": encoder_alone, "our encoder + FAISS": plain_faiss, "faqmatch": faqmatch}


def main(name: str, kb: Path) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr  # some libraries print
    ask = OURS[name](kb) if name in OURS else PEERS[name](rows_of(kb))
    for line in sys.stdin:
        timed = []
        for query in json.loads(line):
            started = perf_counter()
            found = ask(query)
            timed.append((perf_counter() - started, *found))
        print(json.dumps(timed), file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
