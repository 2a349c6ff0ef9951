"""The files in saved/ were written by LibreOffice Calc. Its CSV holds the cells of its workbook as it shows them."""

import csv
from pathlib import Path

import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font

from faqmatch.entries import Entry, Prompt, Translation

SAVED = Path(__file__).with_name("saved")


def test_cells_are_read_as_the_spreadsheet_shows_them(pairs):
    with (SAVED / "number-formats.csv").open(encoding="utf-8") as file:
        shown = [(question, answer.strip()) for question, answer in csv.reader(file)][1:]
    assert pairs((SAVED / "number-formats.xlsx").read_bytes(), "") == shown
    assert {"CHF 12.50", "044 123 45 67", "01.05.2024"} < {answer for _, answer in shown}


def test_a_working_sheet_publishes_only_what_its_admin_means_customers_to_see(read):
    reading = read((SAVED / "own-headings.xlsx").read_bytes(), "faq.xlsx")
    assert [(*entry.questions, entry.answer, entry.private_metadata) for entry in reading.entries] == [
        ("Can I bring a dog?", "Yes, on a lead.", {}),
        ("What does a pitch cost?", "It costs 12 a night.", {}),
        ("When is checkout?", "At eleven.", {}),
        ("When must I leave?", "At eleven.", {}),
    ]
    assert [(problem.code, problem.row) for problem in reading.problems] == [
        ("notes_column", None),
        ("guessed_layout", 3),
        ("hidden_row", 5),
        ("struck_out", 6),
        ("struck_out", 7),
    ]
    assert "Is the pool open?" in reading.problems[2].message
    assert reading.tables[0].columns[2].samples[:2] == ["Yes, on a lead.", "It costs 12 a night."]


def test_an_export_that_the_spreadsheet_saved_again_keeps_every_field(read):
    reading = read((SAVED / "export.xlsx").read_bytes(), "")
    hours = Entry(
        id="007",
        questions=("Opening hours;=1+1;x", "=1+1", "im ann, when open"),
        answer="+44 20 7946\n- From nine;=2+2\n- é",
        metadata={"region": ["uk"]},
        counter_examples=("0123",),
        learned=("im ann, when open",),
        prompts=(Prompt("Price", "2"),),
        translations={"de": Translation(("Öffnungszeiten?", "Wann?"), "Ab neun.")},
    )
    price = Entry(id="2", questions=("How much?",), answer="12.50", enabled=False, context_only=True)
    assert (reading.entries, reading.synonyms, reading.problems) == ([hours, price], [("car", "auto")], [])


@pytest.mark.parametrize(
    ("cell", "entries"),
    [
        ("A2", [("pay", ("Pay?", "Cards?"), "Yes")]),
        ("B2", []),
        ("B3", [("pay", ("Pay?",), "Yes")]),
        ("C2", []),
    ],
)
def test_one_struck_out_cell(read, xlsx, cell, entries):
    def strike(book):
        book["FAQ"][cell].font = Font(strike=True)

    rows = [["id", "question", "answer"], ["pay", "Pay?", "Yes"], ["pay", "Cards?"], ["open", "Open?", "At 9"]]
    found = read(xlsx(strike, FAQ=rows), "").entries
    assert [(entry.id, entry.questions, entry.answer) for entry in found[:-1]] == entries


def test_struck_out_words_in_an_inline_string(pairs, xlsx):
    answer = CellRichText("At ", TextBlock(InlineFont(strike=True), "eight"), TextBlock(InlineFont(b=True), "nine"))
    assert pairs(xlsx(FAQ=[["q", "a"], ["When?", answer]]), "") == [("When?", "At nine")]


def test_a_hidden_column_is_left_out_or_doubted_unless_it_is_chosen(read, refusal, xlsx):
    def hide(book):
        book["FAQ"].column_dimensions["B"].hidden = True
        book["FAQ"].column_dimensions.group("D", "XFD", hidden=True)

    row = ["Gold?", "We make 40% on it.", "Only coins."]
    data = xlsx(hide, FAQ=[["Question", "Margin", "Answer"], row])
    reading = read(data, "", strict=True)
    assert (reading.entries[0].answer, reading.entries[0].private_metadata) == ("Only coins.", {})
    assert [(problem.code, problem.column) for problem in reading.problems] == [("hidden_column", "Margin")]
    assert read(data, "", columns={"answer": "2"}, strict=True).entries[0].answer == "We make 40% on it."
    assert refusal(xlsx(hide, FAQ=[["Question", "Answer", "Wording"], row]), "").code == "ambiguous_columns"


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [(612345678, '0#" "##" "##" "##" "##', "06 12 34 56 78"), (441234567, r"0##\ ###\ ##\ ##", "044 123 45 67")],
)
def test_a_phone_format_with_one_zero_keeps_it(pairs, xlsx, number, code, shown):
    def style(book):
        book["FAQ"]["B2"].number_format = code

    assert pairs(xlsx(style, FAQ=[["Question", "Answer"], ["Phone?", number]]), "") == [("Phone?", shown)]


def test_a_hidden_column_is_not_guessed_to_be_the_answer(pairs, xlsx):
    def hide(book):
        book["FAQ"].column_dimensions["B"].hidden = True

    rows = [[question, "An old and much longer answer that is no longer true.", "Yes."] for question in ("A?", "B?")]
    assert pairs(xlsx(hide, FAQ=rows), "") == [("A?", "Yes."), ("B?", "Yes.")]


def test_each_sheet_can_have_its_own_mapping(read, xlsx):
    data = xlsx(
        Shop=[["question", "answer"], ["Open?", "At 9."]],
        Fees=[["Item", "Cost", "Was"], ["Tent", "12 a night", "10"]],
        Old=[["question", "answer"], ["Cheques?", "Yes."]],
    )
    first = read(data, "")
    assert [table.mapping for table in first.tables][1] == {"Fees!ignore": "*"}
    mapping = {"Fees!question": "Item", "Fees!answer": "Cost", "Fees!ignore": "3", "Old!ignore": "*"}
    reading = read(data, "", columns=mapping, strict=True)
    assert (reading.tables[2].mapping, reading.problems) == ({"Old!ignore": "*"}, [])
    assert [(entry.id, entry.answer, entry.private_metadata) for entry in reading.entries] == [
        ("open", "At 9.", {}),
        ("tent", "12 a night", {}),
    ]
