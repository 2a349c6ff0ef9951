"""Follow-ups, double questions and hand-off: python -m benchmarks.conversation DATA [tuned|held-out]

The messages in conversations/ are model-labelled. The rules were tuned on the odd rows, and the even ones are held out.
"""

import sys
from collections import Counter
from pathlib import Path

from benchmarks.tasks import HERE, cases_in, print_table
from faqmatch.matching.pipeline import match
from faqmatch.matching.query import message_of
from faqmatch.results import Candidate, Context, MatchOptions
from faqmatch.snapshot.snapshot import Snapshot
from faqmatch.training.defaults.tasks import Task, listed, rows_of

_HALVES = {"tuned": 0, "held-out": 1}
_CONTEXTS = {
    "no context": (),
    "`previous_id`": ("previous_id",),
    "`previous_query`": ("previous_query",),
    "both": ("previous_id", "previous_query"),
}


def messages(name: str, half: str) -> list[dict[str, str]]:
    return rows_of(HERE / f"conversations/{name}.csv")[_HALVES[half] :: 2]


def verdict(answer: Candidate | None, ids: str) -> str:
    return "held back" if answer is None else "right" if answer.id in ids.split("|") else "wrong"


def in_context(snapshot: Snapshot, row: dict[str, str], fields: tuple[str, ...]) -> str:
    options = MatchOptions(context=Context(**{field: row[field] for field in fields}))
    return verdict(match(snapshot, row["query"], options).match, row["id"])


def in_parts(snapshot: Snapshot, row: dict[str, str]) -> str:
    """It is right only if both questions are answered rightly, and wrong if either gets a wrong answer."""
    result = match(snapshot, row["query"], MatchOptions())
    if len(result.parts) != 2:
        answers = [part.match for part in result.parts] or [result.match]
        either = f"{row['first_id']}|{row['second_id']}"
        return "wrong" if "wrong" in (verdict(answer, either) for answer in answers) else "held back"
    verdicts = {
        verdict(part.match, row[key]) for part, key in zip(result.parts, ("first_id", "second_id"), strict=True)
    }
    return next(one for one in ("wrong", "held back", "right") if one in verdicts)


def figures(verdicts: list[str], answerable: int) -> list[str]:
    counts = Counter(verdicts)
    shares = (counts["right"], answerable), (counts["wrong"], len(verdicts))
    return [f"{count} of {total} ({count / total:.0%})" for count, total in shares]


def hand_off(snapshots: dict[str, Snapshot], tasks: list[Task]) -> None:
    """These messages were written before the classifier was trained, and none was used to tune it."""
    by_language = {code: cases_in(HERE / "reworded_languages" / code, code).snapshot() for code in ("de", "es", "fr")}
    by_language["en"] = cases_in(HERE / "reworded/coworking-space").snapshot()
    rows = rows_of(HERE / "conversations/hand_off.csv")
    results = [(row["kind"], match(by_language[row["language"]], row["message"], MatchOptions())) for row in rows]
    table = [
        [kind, len(own), sum(one.wants_person for one in own), sum(one.reason == "not_helpful" for one in own)]
        for kind in dict.fromkeys(kind for kind, _ in results)
        for own in [[result for one, result in results if one == kind]]
    ]
    real = [message_of(snapshots[task.name], one.query) for task in tasks for one in task.queries]
    complaints = sum(one.small_talk == "not_helpful" for one in real)
    table.append(["the real FAQs' queries", len(real), sum(one.wants_person for one in real), complaints])
    print_table(["messages", "all", "taken as `wants_person`", "taken as `not_helpful`"], table)


def main(data: Path, half: str = "held-out") -> None:
    tasks = listed(data, "real")
    snapshots = {task.name: task.snapshot() for task in tasks}
    table = []
    for name in ("follow_ups", "changes_of_subject"):
        rows = messages(name, half)
        for context, fields in _CONTEXTS.items():
            verdicts = [in_context(snapshots[row["task"]], row, fields) for row in rows]
            table.append([name.replace("_", " "), context, *figures(verdicts, sum(bool(row["id"]) for row in rows))])
    rows = messages("double_questions", half)
    table.append(["double questions", "", *figures([in_parts(snapshots[row["task"]], row) for row in rows], len(rows))])
    print_table([half, "context", "answered rightly", "answered wrongly"], table)
    hand_off(snapshots, tasks)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
