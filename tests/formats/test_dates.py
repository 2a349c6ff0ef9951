import datetime
import json

import pytest

from faqmatch.entries import Entry
from faqmatch.formats import write_file


def faq(heading, *cells):
    return f'question,answer,"{heading}"\n' + "".join(f'Is {n} on?,It is.,"{cell}"\n' for n, cell in enumerate(cells))


def dates(reading):
    return [(entry.valid_from, entry.valid_until) for entry in reading.entries]


def test_dates_are_read_as_people_type_them(read):
    typed = {
        "2030-11-30": [
            *("2030-11-30", " 2030/11/30 ", "30/11/2030", "11/30/2030", "30.11.30", "30-Nov-30", "20301130"),
            *("Nov 30, 2030", "Saturday, 30th of November 2030", "30. November 2030", "30 de noviembre de 2030"),
            *("2030年11月30日", "2030-11-30 00:00:00", "11/30/2030 0:00"),
        ],
        "2030-04-03": ["03.04.2030", "2030.4.3", "3 avril 2030"],
        "2030-03-03": ["3/3/2030", "3. März 2030"],
        "2030-11-30T18:00:00Z": ["2030-11-30T18:00:00Z", "30/11/2030 18:00", "Nov 30 2030 6pm", "30.11.2030 18:00 UTC"],
        "2030-11-30T18:00:00+01:00": ["2030-11-30 18:00:00+01:00", "30 Nov 2030 6:00 PM +01:00"],
        None: ["", "-", "n/a", "Never"],
    }
    cells = {cell: iso for iso, cells in typed.items() for cell in cells}
    reading = read(faq("Valid until", *cells))
    assert dict(zip(cells, (entry.valid_until for entry in reading.entries), strict=True)) == cells
    assert not reading.problems and not any(entry.tags for entry in reading.entries)


@pytest.mark.parametrize(
    ("start", "end", "is_guess"),
    [
        ("validFrom", "VALID TO", False),
        ("Gültig ab", "Gültig bis", False),
        ("Valid from (UTC)", "Validity end date", False),
        ("Start date", "End date", True),
        ("Effective date", "Expires on", True),
    ],
)
def test_dates_are_read_as_people_head_them(read, start, end, is_guess):
    reading = read(f"question,answer,{start},{end}\nIs it on?,It is.,2030-01-01,2030-02-01\n")
    assert dates(reading) == [("2030-01-01", "2030-02-01")]
    assert [problem.code for problem in reading.problems] == ["date_column"] * 2 * is_guess
    assert [column.role for column in reading.tables[0].columns[2:]] == ["valid_from", "valid_until"]
    assert {"valid_from", "valid_until"} <= reading.fields


def test_the_cells_or_a_choice_settle_what_a_heading_leaves_open(read):
    assert read(faq("To", "Paris")).entries[0].tags == {"to": ["Paris"]}
    assert dates(read(faq("End date", "2030-01-01"), columns={"private_metadata": "End date"})) == [(None, None)]
    assert dates(read(faq("Last order", "2030-01-01"), columns={"valid_until": "Last order"})) == [(None, "2030-01-01")]
    for order, iso in ("DD/MM/YYYY", "2030-04-03"), ("mm/dd/yy", "2030-03-04"):
        assert dates(read(faq(f"Valid until ({order})", "03/04/2030"))) == [(None, iso)]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [("03/04/2030", "could be either"), ("31/02/2030", "day"), ("soon", "not a date"), ("March 2030", "needs a day")],
)
def test_a_date_that_is_not_clear_is_refused_with_its_place(refusal, cell, cause):
    error = refusal(faq("Valid until", "2030-01-01", cell))
    assert all(part in error.cause for part in (cause, cell, "row 3", "valid until"))


def test_dates_that_contradict_each_other_are_refused(refusal):
    header = "id,question,answer,valid_from,valid_until\n"
    assert "never be served" in refusal(header + "a,On?,Yes.,2030-02-01,2030-01-31\n").cause
    assert "different dates" in refusal(header + "a,On?,Yes.,2030-01-01,\na,Still on?,Yes.,2031-01-01,\n").cause


def test_a_spreadsheets_date_is_not_ambiguous_however_it_is_shown(read, xlsx):
    def show(book):
        book["FAQ"]["C2"].number_format = "dd/mm/yyyy"

    rows = [["question", "answer", "Valid from"], ["Is it on?", "It is.", datetime.date(2030, 4, 3)]]
    assert dates(read(xlsx(show, FAQ=rows), "faq.xlsx")) == [("2030-04-03", None)]


def test_objects_front_matter_and_an_earlier_export_have_dates_too(read):
    files = {
        "faq.json": json.dumps([{"question": "Is it on?", "answer": "It is.", "validUntil": "2030-01-01"}]),
        "faq.md": "---\ntitle: Is it on?\nvalid_until: 2030-01-01\n---\nIt is on, and it stays on.\n",
        "old.json": json.dumps(
            {
                "entries": [
                    {"id": "a", "questions": ["On?"], "answer": "Yes.", "metadata": {"valid_until": ["2030-01-01"]}}
                ]
            }
        ),
    }
    for name, text in files.items():
        assert dates(read(text, name)) == [(None, "2030-01-01")], name


def test_one_answer_in_two_periods_is_two_entries_and_no_duplicate(read):
    rows = "Open?,No.,2030-12-25,2030-12-25\nOpen?,No.,2031-12-25,2031-12-25\nOpen?,Yes.,,\n"
    reading = read("question,answer,valid_from,valid_until\n" + rows)
    assert [start for start, _ in dates(reading)] == ["2030-12-25", "2031-12-25", None]
    assert not reading.problems


@pytest.mark.parametrize("format", ["csv", "xlsx", "json"])
def test_an_export_reads_back_with_its_dates(read, format):
    entries = [
        Entry("a", ("On?", "Still on?"), "Yes.", valid_from="2030-01-01", valid_until="2030-02-01T00:00:00"),
        Entry("b", ("Off?",), "No.", {"end date": ["2030-01-01"], "valid to": ["03/04/2030"]}),
    ]
    assert read(write_file(entries, format), f"faq.{format}").entries == entries
