import csv
import io

import openpyxl
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from faqmatch.entries import Entry, Prompt, Translation
from faqmatch.errors import InvalidInputError
from faqmatch.formats import read_file, write_file

AWKWARD = ["007", "=1+1", "+44 20", "-1", "@x", "'", "'=1", "\\n", "\r\n", "\r", "\t", " ", '"', ', "', ";", "|", "é"]
AWKWARD += ["_x000D_", "_x005F", "#N/A", "\x0b", "\x1b", "\ufeff", "\uffff", "😀"]
AWKWARD += ['["a"]', "question", "answer", "TRUE", "Why?", "two words", ";=1", ";'=", "\n- a", "+ADw-", "~{", "\x1a"]
characters = st.characters(exclude_categories=["Cs"], exclude_characters="\x00")
texts = st.lists(st.sampled_from(AWKWARD) | st.text(characters, max_size=4), max_size=4).map("".join)
filled = texts.filter(str.strip)
phrasings = st.lists(filled, min_size=1, max_size=3)


@st.composite
def entries(draw):
    questions = draw(phrasings)
    learned = draw(st.sets(st.sampled_from(questions))) - {draw(st.sampled_from(questions))}
    translations = st.builds(Translation, phrasings, filled)
    counter_examples = draw(st.lists(filled, max_size=3))
    translated = draw(st.dictionaries(st.sampled_from(["de", "en", "id", "fil"]), translations, max_size=2))
    metadata = st.dictionaries(filled | st.just("draft"), st.lists(texts | st.just("true"), max_size=2), max_size=2)
    return Entry(
        id=draw(filled),
        questions=questions,
        answer=draw(filled),
        metadata=draw(metadata),
        private_metadata=draw(metadata),
        url=draw(st.sampled_from([None, "https://example.com/a;=1"])),
        enabled=draw(st.booleans()),
        counter_examples=counter_examples,
        learned_counter_examples=counter_examples[:1],
        learned=[question for question in questions if question in learned],
        prompts=draw(st.lists(st.builds(Prompt, filled, filled), max_size=2)),
        context_only=draw(st.booleans()),
        translations=translated,
        outdated_translations=list(translated)[:1],
    )


synonyms = st.lists(st.lists(filled, min_size=2, max_size=3).map(tuple), max_size=2, unique=True)


@pytest.mark.parametrize("format", ["csv", "xlsx", "json"])
@settings(
    derandomize=True,
    database=None,
    max_examples=40,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
@given(st.lists(entries(), min_size=1, max_size=4, unique_by=lambda entry: entry.id), synonyms)
def test_an_export_reads_back_unchanged(format, written, groups):
    reading = read_file(write_file(written, format, groups), f"kb.{format}")
    assert reading.entries == written
    assert reading.exported
    assert reading.synonyms == ([] if format == "csv" else groups)


FORMULAS = [Entry(id=text, questions=(text,), answer=text) for text in ("=1+1", "+1", "-1", "@SUM(1)", "\t=1", " =1")]


def test_no_csv_cell_can_run_as_a_formula():
    rows = list(csv.reader(io.StringIO(write_file(FORMULAS, "csv").decode("utf-8-sig"))))
    assert [row[:3] for row in rows[1:]] == [[f"'{entry.id}"] * 3 for entry in FORMULAS]


def test_every_xlsx_cell_is_text():
    sheet = openpyxl.load_workbook(io.BytesIO(write_file(FORMULAS, "xlsx"))).active
    assert {(cell.data_type, cell.number_format) for row in sheet for cell in row if cell.value} == {("s", "@")}


def test_text_that_xlsx_cannot_hold_is_refused():
    with pytest.raises(InvalidInputError, match=r"'long'.*32,767.*CSV or JSON"):
        write_file([Entry(id="long", questions=("Why?",), answer="😀" * 20_000)], "xlsx")


@pytest.mark.parametrize("text", ["Opening hours;=1+1;x", 'a;"=1', "a; +1", "Steps:\n=1+1", "a\r\n@SUM(1)"])
@pytest.mark.parametrize("separator", ",;")
def test_no_csv_cell_can_run_as_a_formula_when_it_is_split_on_semicolons(text, separator):
    entry = Entry(id="a", questions=(text,), answer=text, metadata={"key": [text]})
    data = write_file([entry], "csv")
    rows = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=separator)
    assert [cell for row in rows for cell in row if cell.lstrip(' "').startswith(("=", "+", "-", "@"))] == []
    assert read_file(data, "kb.csv").entries == [entry]


def test_an_apostrophe_within_a_cell_of_an_older_export_stays():
    assert read_file(b"id,question,answer,faqmatch_export_v1\na,Why?,x;'=1,\n", "").entries[0].answer == "x;'=1"


@pytest.mark.parametrize("format", ["csv", "xlsx", "json"])
@pytest.mark.parametrize("groups", [[], [["DD", "debit"]]])
def test_the_export_of_an_empty_kb_is_named_as_that(format, groups):
    with pytest.raises(InvalidInputError, match="export of an empty knowledge base"):
        read_file(write_file([], format, groups), f"kb.{format}")


@pytest.mark.parametrize("format_name", ["json", "csv", "xlsx"])
def test_the_report_names_the_field_that_each_column_of_an_export_goes_to(format_name):
    entry = Entry(
        id="park",
        questions=("Where can I park?",),
        answer="Behind.",
        counter_examples=("Is there a park?",),
        learned_counter_examples=("Is there a park?",),
        translations={"de": {"questions": ["Wo parke ich?"], "answer": "Hinten."}},
        outdated_translations=("de",),
    )
    data, name = write_file([entry], format_name), f"faq.{format_name}"
    reading = read_file(data, name)
    roles = {column.heading: column.role for column in reading.tables[0].columns}
    assert {heading for heading, role in roles.items() if role == "private_metadata"} <= {"private_metadata"}
    assert roles["outdated_translations"] == "outdated_translations"
    assert reading.entries == read_file(data, name, columns=reading.tables[0].mapping).entries == [entry]
