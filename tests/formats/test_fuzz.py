"""Whatever a file holds, it is read or refused with a cause. Any other exception is a fault of ours."""

import contextlib
import datetime
import json
import random

import pytest
from tests.formats.test_documents import JSON_SHAPES, NLU, RESPONSES, TEXTS
from tests.formats.test_tables import AZURE, CLEAN

from faqmatch.errors import InvalidInputError
from faqmatch.formats import WARNING_TITLES, read_file, read_pairs, read_queries
from faqmatch.formats.tables.number_formats import shown

ROUNDS = 1_000
SAMPLES = [*TEXTS.items(), ("a.tsv", AZURE), ("a.csv", CLEAN), ("a.yml", NLU + RESPONSES)]
SAMPLES += [("a.qna", '<a id = "1"></a>\n# ? A\n- B\n**Filters:**\n- x = y\n```\nC\n```\n**Prompts:**\n- [A](#?A)\n')]
SAMPLES += [("a.csv", "What they ask,Notes,We say,question_de,answer_de\nA?,b,c.,d,e\nF?,g,h.,,\n")] * 5
SAMPLES += [("a.json", json.dumps(shape)) for shape in JSON_SHAPES.values()]
PIECES = [*',;\t|"\n\r#?*-:[]{}<>`& ', "```", "\n\n", "null", "Q: ", "\\ud800", "question", "answer", "id", "é", "²"]
NAMES = ["", "a.csv", "a.md", "a.json", "a.yml", "a.qna", "a.html", "a.xlsx"]
MAPPINGS = [{}, {}, {}, {"question": "2", "answer": "1"}, {"header": "2"}, {"header": "none", "ignore": "1"}]
KEYS = """question questions answer answers id qid type metadata prompts context translations learned enabled text de
    entries qna nlu responses intent examples utter_a buttons title payload r assets synonyms source Why? conversations
    columns data @type acceptedAnswer name Question AccessControlList qnaList steps rules""".split()  # noqa: SIM905


def check(data, name, **options):
    try:
        reading = read_file(data, name, **options)
    except InvalidInputError as error:
        assert error.cause.encode() and error.remedy
        return 0
    assert len({entry.id for entry in reading.entries}) == len(reading.entries) > 0
    assert {problem.code for problem in reading.problems} <= WARNING_TITLES.keys()
    assert all(part.model_dump_json() for part in (*reading.problems, *reading.tables))
    return 1


def mutated(text, choices):
    for _ in range(choices.randint(1, 4)):
        start = choices.randrange(len(text) + 1)
        end = start + choices.choice([0, 0, 1, 5, 40])
        text = text[:start] + choices.choice([*PIECES, "", text[start:end] * 2]) + text[end:]
    return text.encode()


def document(choices, depth=0):
    kind = choices.randrange(depth, 7)
    if kind < 2:
        return {choices.choice(KEYS): document(choices, depth + 1) for _ in range(choices.randrange(6))}
    if kind < 4:
        return [document(choices, depth + 1) for _ in range(choices.randrange(4))]
    return choices.choice([*KEYS[:20], "", " ", None, True, 0, "a b c", "\ud800"])


def test_mutated_files():
    choices, read = random.Random(0), 0
    for _ in range(ROUNDS):
        name, text = choices.choice(SAMPLES)
        data = mutated(text, choices)
        read += check(data, choices.choice([name, choices.choice(NAMES)]), columns=choices.choice(MAPPINGS))
    assert ROUNDS / 5 < read < ROUNDS


def test_documents_of_any_shape():
    choices, read = random.Random(0), 0
    for _ in range(ROUNDS):
        extras = {choices.choice(KEYS): document(choices, 1) for _ in range(3)}
        shape = choices.choice([document(choices), extras, [{"questions": ["Why?"], "answer": "So."} | extras]])
        read += check(json.dumps(shape).encode(), "a.json")
    assert ROUNDS / 10 < read < ROUNDS


@pytest.mark.parametrize(("reader", "text"), [(read_queries, "query,id\na b,c\n"), (read_pairs, "1\ta\tb\n0\tc\td\n")])
def test_mutated_queries_and_pairs(reader, text):
    choices = random.Random(0)
    for _ in range(ROUNDS // 5):
        with contextlib.suppress(InvalidInputError):
            assert reader(mutated(text, choices), "")


def test_any_number_format_gives_text():
    choices = random.Random(0)
    pieces = [*'0#?.,;%/"\\_*[]@ -dmyhs', "[h]", "[<5]", "[$€-407]", "E+00", "General", "AM/PM"]
    values = [0, -1.5, 12345.678, 1e300, 1e-9, datetime.datetime(2024, 5, 1), datetime.time(9), datetime.timedelta(2)]
    for _ in range(ROUNDS * 4):
        assert isinstance(shown(choices.choice(values), "".join(choices.choices(pieces, k=choices.randrange(8)))), str)
