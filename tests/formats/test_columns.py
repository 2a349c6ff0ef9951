"""Sheets with headings in their author's own words, and the mappings that settle them."""

import pytest

from faqmatch.entries import Translation

NOTE = "Ann has the full story, and it must not get out on any account."
PAIRS = [("Can I bring a dog?", "Yes, on a lead."), ("Where do I park?", "In the yard."), ("Open today?", "From nine.")]


def sheet(header, row="{q};{note};{a}"):
    return header + "\n" + "".join(row.format(q=q, a=a, note=NOTE, n=n) + "\n" for n, (q, a) in enumerate(PAIRS, 1))


@pytest.mark.parametrize(
    "header",
    [
        "What they ask;Internal notes;What we say",
        "What our guests keep asking us;Notes for the desk team;What we tell them in that case",
        "What do they ask?;Comments;What do we say?",
        "Question;Internal reply;What we say",
        "Topic raised by the guest;Remarks (not for guests);Wording agreed with legal",
        "Guest FAQ;Updated in May\nTopic raised by the guest;Private;Wording agreed with legal",
        "Was der Gast wissen will;Bemerkungen;Unsere Auskunft an den Gast",
        "Was der Gast wissen will;Interne Notizen;Unsere Auskunft an den Gast",
    ],
)
def test_a_guess_publishes_neither_notes_nor_header_and_names_the_columns(read, pairs, refusal, header):
    content, headings = sheet(header), header.splitlines()[-1].split(";")
    reading = read(content)
    assert pairs(content) == PAIRS
    assert [entry.private_metadata for entry in reading.entries] == [{}] * 3
    (warning,) = [problem for problem in reading.problems if problem.code == "guessed_layout"]
    assert all(heading in warning.message for heading in headings)

    (table,) = reading.tables
    assert reading.guessed
    assert [(column.heading, column.role) for column in table.columns] == [
        *zip(headings, ["question", "ignore", "answer"], strict=True)
    ]
    assert table.columns[2].samples == [answer for _, answer in PAIRS]
    error = refusal(content, strict=True)
    assert (error.code, error.headers, error.tables) == ("ambiguous_columns", headings, [table])
    again = read(content, columns=table.mapping, strict=True)
    assert (again.entries, again.guessed) == (reading.entries, False)


@pytest.mark.parametrize(
    ("header", "row", "role"),
    [
        ("Question;Answer (draft);Background", "{q};{a};{note}", "answer"),
        ("Question;Answer [old];Background", "{q};{a};{note}", "answer"),
        ("Question;Staff answer;Background", "{q};{a};{note}", "answer"),
        ("Question;Explanation;Wording", "{q};{a};{note}", "answer"),
        ("Question;Acme;Background", "{q};{a};{note} {note}", "answer"),
        ("Subject;Answer;As it was put", "{q};{a};Well, {q}", "question"),
    ],
)
def test_columns_that_could_each_take_one_role_are_refused_until_one_is_chosen(refusal, pairs, header, row, role):
    content, headings = sheet(header, row), header.split(";")
    error = refusal(content)
    assert error.code == "ambiguous_columns"
    assert f"{headings[role == 'answer']!r} and {headings[2]!r} could each hold the {role}s" in error.cause
    assert pairs(content, columns={"question": headings[0], "answer": headings[1]}, strict=True) == PAIRS


def test_a_draft_answer_in_a_document_is_refused_beside_another_until_one_is_chosen(read, refusal):
    content = '[{"question": "Dogs?", "draft_answer": "Ask Bob.", "wording": "On a lead."}]'
    assert "'draft_answer' and 'wording'" in refusal(content, "").cause
    assert not read(content, "", columns={"answer": "wording"}, strict=True).problems


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Раздел;Вопрос клиента;Шаблон ответа", "Гости;{q};{a}"),
        ("類別Category;問題Question;答案Answer", "x;{q};{a}"),
        ("Frage / Question;Antwort / Answer", "{q};{a}"),
        ("分段内容（必填）;问题（选填，一行一个）", "{a};{q}"),
        ("No;Type;Question;Acme (approved);Link", "{n};Guest;{q};{a};https://example.com/{n}"),
        ("Запросы гостей;Скрипт ответа", "{q};{a}"),
    ],
)
def test_headings_that_are_phrases_or_in_two_languages(pairs, header, row):
    assert pairs(sheet(header, row)) == PAIRS


def test_a_category_is_not_taken_for_want_of_an_answer(refusal):
    assert refusal(sheet("Question;Topic", "{q};Guests")).code == "ambiguous_columns"


def test_each_line_of_a_question_cell_is_a_phrasing_if_most_cells_are_so(read):
    first, _ = read('question,answer\n"Dogs?\nI have a dog",Yes\n"Cats?\nMay I bring a cat?",No\n').entries
    assert (first.id, first.questions) == ("dogs-i-have-a-dog", ("Dogs?", "I have a dog"))


def test_a_placeholder_in_a_translation_is_reported(read):
    reading = read("question,answer,question_de,answer_de\nPay?,Yes,Zahlen?,Ja {name}\nHi?,Hi <%= name %>,,\n")
    assert [problem.code for problem in reading.problems] == ["template", "template"]


def test_notes_are_never_the_answer_for_want_of_another(refusal):
    assert refusal(sheet("What our guests keep asking;Internal notes", "{q};{note}")).code == "ambiguous_columns"


def test_a_doubtful_heading_is_no_guess_beside_a_number(read):
    assert not read(sheet("Title;Text;Number", "{q};{a};{n}")).guessed


def test_internal_notes_are_left_out_unless_they_are_given_a_role(read):
    content = sheet("Question;Internal notes;Answer")
    reading = read(content, strict=True)
    assert (reading.entries[0].private_metadata, [problem.code for problem in reading.problems]) == (
        {},
        ["notes_column"],
    )
    assert read(content, columns={"metadata": "2"}).entries[0].metadata == {"internal notes": [NOTE]}


def test_an_unknown_header_is_named_and_never_becomes_an_entry(refusal, pairs):
    content = "Heating faults;Why:;Try this:\nIt is cold.;It may be off.;Turn it on.\nIt hums.;;Bleed it.\n"
    assert refusal(content).headers == ["Heating faults", "Why:", "Try this:"]
    for columns in {"question": "1", "answer": "3"}, {"question": "Heating faults", "answer": "try this"}:
        assert pairs(content, columns=columns, strict=True) == [
            ("It is cold.", "Turn it on."),
            ("It hums.", "Bleed it."),
        ]


def test_a_mapping_says_whether_there_is_a_header(pairs):
    content = "Hi,Hello\nBye,Goodbye\nThanks,Welcome\n"
    assert len(pairs(content, columns={"question": "1", "answer": "2", "header": "none"})) == 3
    assert pairs(content, columns={"question": "1", "answer": "2", "header": "2"}) == [("Thanks", "Welcome")]


def test_a_mapping_joins_columns_and_takes_roles_away(read):
    content = "id,a,b,c,enabled\n1,Pay?,Cards?,Yes,maybe\n"
    (entry,) = read(content, columns={"question": "a|3", "answer": "c", "ignore": "id|enabled|gone"}).entries
    assert (entry.id, entry.questions, entry.enabled, entry.private_metadata) == ("pay", ("Pay?", "Cards?"), True, {})


def test_a_column_with_no_heading_can_be_chosen(pairs, xlsx):
    data = xlsx(FAQ=[["Question", "Answer"], ["Pay?", "Old", "New"]])
    assert pairs(data, "", columns={"answer": "3"}) == [("Pay?", "New")]


@pytest.mark.parametrize("columns", [{"header": "first"}, {"question": "1", "ignore": "question"}, {"answer_x": "1"}])
def test_a_mapping_that_makes_no_sense_is_refused(refusal, columns):
    assert refusal("question,answer\nPay?,Yes\n", columns=columns).code == "invalid_input"


def test_a_reading_says_which_fields_the_file_has(read):
    plain = read("question,answer,topic\nPay?,Yes,\n")
    assert (plain.fields, plain.exported) == (
        {"questions", "answer", "metadata.topic", "private_metadata.topic"},
        False,
    )
    full = read('[{"id": 1, "q": "Pay?", "a": "Yes", "enabled": true, "metadata": {}, "prompts": []}]', "")
    assert full.fields == {"questions", "answer", "enabled", "metadata", "prompts"}


@pytest.mark.parametrize(
    "header",
    [
        "question,answer,question_de,answer_de",
        "Question (EN),Answer (EN),Frage (DE),Antwort (DE)",
        "question-en,answer-en,question-de,answer-de",
    ],
)
def test_translations(read, header):
    reading = read(f"{header}\nPay?,By card,Zahlen?,Mit Karte\nOpen?,At 9,,Um 9\nFree?,No,,\n", strict=True)
    assert [(entry.answer, entry.translations, entry.private_metadata) for entry in reading.entries] == [
        ("By card", {"de": Translation(("Zahlen?",), "Mit Karte")}, {}),
        ("At 9", {}, {}),
        ("No", {}, {}),
    ]
    assert [(problem.code, problem.row) for problem in reading.problems] == [("incomplete_translation", 3)]
    assert "translations.de" in reading.fields


def test_a_suffix_that_is_no_language_gives_no_translation(read):
    (entry,) = read("question,answer,question_no,answer_no,question_old,answer_old\nPay?,Yes,1,2,Pay,No\n").entries
    assert (entry.translations, len(entry.private_metadata)) == ({}, 4)


@pytest.mark.parametrize(
    "text",
    [
        "Answer\tIsContextOnly\tPrompts\tQnaId\nWe lend.\tfalse\t[]\t1\nIt is 50.\tfalse\t[]\t2\n",
        "id,answer,question_de,answer_de\n1,Upstairs.,Wo ist das Café?,Oben.\n2,Coins.,Gibt es Gold?,Münzen.\n",
    ],
)
def test_no_other_column_stands_in_for_questions_that_are_missing(refusal, text):
    assert refusal(text).code == "ambiguous_columns"


def test_a_header_alone_is_refused_as_that_even_beside_notes(refusal):
    for header in "question,answer,Internal notes", "What they ask,Internal notes,What we say":
        assert "nothing follows its header" in refusal(f"{header}\n").cause
