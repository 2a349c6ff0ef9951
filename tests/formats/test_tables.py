import datetime
import random

import pytest

from faqmatch.formats import question_id

ROWS = [["Où est le café?", "Upstairs, on the left."], ["What’s the fee?", "It is £5.\nPay by card."]]
BODY = 'Où est le café?,"Upstairs, on the left."\nWhat’s the fee?,"It is £5.\nPay by card."\n'
CLEAN = "question,answer\n" + BODY


def separated(separator):
    return CLEAN.replace("?,", f"?{separator}").replace("n,a", f"n{separator}a")


SAVED = {
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "cp1252")},
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "pipes": separated("|"),
    "spaces after commas": separated(", "),
    "excel hint": "sep=;\n" + separated(";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "plural": " QUESTIONS ,Answers\n" + BODY,
    "synonyms": "Customer Query,Response\n" + BODY,
    "french": "Question,Réponse\n" + BODY,
    "chinese": "问题,答案\n" + BODY,
    "question mark": "Question?,Answer\n" + BODY,
    "stray semicolons": CLEAN.replace("answer\n", "answer;;\n").replace('"\n', '";;\n'),
    "saved as one column": "".join(
        '"' + row.replace('"', '""') + '"\n' for row in ["question,answer", *(f'{q},"{a}"' for q, a in ROWS)]
    ),
    "no header": BODY,
    "title": "Our FAQ,\nUpdated in May\n\n" + CLEAN,
    "empty rows and columns": ",question,,answer,\n,,,,\n" + "".join(f',{q},,"{a}",\n\n' for q, a in ROWS),
    "swapped": "answer,question\n" + "".join(f'"{a}",{q}\n' for q, a in ROWS),
}


@pytest.mark.parametrize("name", ["faq.csv", ""])
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it_equals_the_clean_one(read, content, name):
    reading = read(content, name)
    assert [[*entry.questions, entry.answer] for entry in reading.entries] == ROWS
    assert (reading.entries, reading.problems) == (read(CLEAN).entries, [])


def test_another_code_page(pairs):
    text = "вопрос;ответ\nКак оплатить заказ?;Картой или наличными\n"
    assert pairs(text.encode("cp1251")) == [("Как оплатить заказ?", "Картой или наличными")]


def test_sheets_are_joined_and_the_others_reported(read, xlsx):
    def hide(book):
        book["Drafts"].sheet_state = "hidden"

    data = xlsx(
        hide,
        Notes=[["Owner", "Support team"], ["Next review", "In May"]],
        Shop=[["Our FAQ"], [], ["Question", "Answer"], ROWS[0]],
        Fees=[ROWS[1]],
        Drafts=[["Question", "Answer"], ["Secret?", "Yes"]],
    )
    reading = read(data, "faq.xlsx")
    assert reading.entries == read(CLEAN).entries
    assert [(problem.code, problem.sheet) for problem in reading.problems] == [
        ("sheet_skipped", "Drafts"),
        ("sheet_skipped", "Notes"),
    ]


@pytest.mark.parametrize(
    ("value", "style", "shown"),
    [
        (13.0, "General", "13"),
        (7, "000", "007"),
        (0.05, "0%", "5%"),
        (1200.5, '"£"#,##0.00', "£1,200.50"),
        (datetime.datetime(2024, 5, 1), "yyyy-mm-dd", "2024-05-01"),
    ],
)
def test_a_number_is_read_as_it_is_shown(pairs, xlsx, value, style, shown):
    def set_style(book):
        book["FAQ"]["B2"].number_format = style

    assert pairs(xlsx(set_style, FAQ=[["q", "a"], ["How much?", value]]), "") == [("How much?", shown)]


def test_a_merged_answer_belongs_to_each_of_its_rows(pairs, xlsx):
    data = xlsx(lambda book: book["FAQ"].merge_cells("B2:B3"), FAQ=[["q", "a"], ["Open?", "At 9"], ["When?"], ["Why?"]])
    assert pairs(data, "") == [("Open?", "At 9"), ("When?", "At 9")]


def test_the_rows_under_a_merged_question_are_one_answer_unless_they_have_tags_of_their_own(pairs, xlsx):
    def merge(book):
        book["FAQ"].merge_cells("A2:A4")
        book["FAQ"].merge_cells("A5:A6")

    rows = [["Pay?", "1. Open."], ["", "2. Tap."], ["", "That is all."], ["Fee?", "4", "uk"], ["", "3", "de"]]
    assert pairs(xlsx(merge, FAQ=[["q", "a", "country"], *rows]), "") == [
        ("Pay?", "1. Open.\n2. Tap.\n\nThat is all."),
        ("Fee?", "4"),
        ("Fee?", "3"),
    ]


def test_a_reading_names_the_rows_that_it_skipped_and_the_ids_that_the_file_gave(read, xlsx):
    def hide(book):
        book["FAQ"].row_dimensions[7].hidden = True

    rows = [
        ["1", "Pay?", "Yes"],
        ["", "Open?", "At 9"],
        ["2", "Fee?"],
        ["", "Why not?"],
        ["", "", "So"],
        ["3", "Dogs?", "No"],
    ]
    reading = read(xlsx(hide, FAQ=[["id", "q", "a"], *rows]), "")
    assert ([entry.id for entry in reading.entries], reading.given_ids) == (["1", "open"], {"1"})
    assert sorted(reading.skipped) == [
        ("", (), "So"),
        ("2", ("Fee?",), ""),
        ("3", ("Dogs?",), "No"),
        ("why-not", ("Why not?",), ""),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "id,question,answer\npay,How do I pay?,By card\npay,Cards ok?,By card\n",
        "id,question,answer\npay,How do I pay?,By card\npay,Cards ok?,\n",
        "qid,question1,question2,Question 3,answer\npay,How do I pay?,,Cards ok?,By card\n",
        "id,question,alternate questions,answer\npay,How do I pay?,Cards ok? | How do I pay?,By card\n",
    ],
)
def test_phrasings(read, content):
    (entry,) = read(content).entries
    assert (entry.id, entry.questions, entry.answer) == ("pay", ("How do I pay?", "Cards ok?"), "By card")


def test_ids_follow_the_question_and_not_the_row_order(read):
    rows = ["Fee?,5,cards", "fee,5,loans", "Fee?,7,other", "Price?,5,cards", "C++?,a,x", "C#?,a,x", "如何付款？,b,x"]
    reading = read("question,answer,Class\n" + "\n".join(rows))
    by_id = {entry.id: entry for entry in reading.entries}
    assert len(by_id) == 6
    assert (by_id["fee"].private_metadata, by_id["fee--2"].answer) == ({"class": ["cards", "loans"]}, "7")
    assert {"price", "如何付款"} < by_id.keys()
    assert not reading.problems
    overlapping = read("question,answer,Class\nFee?,5,cards\nFee?,7,loans|Cards\n")
    assert [(problem.code, problem.row) for problem in overlapping.problems] == [("repeated_question", 3)]
    for seed in range(10):
        random.Random(seed).shuffle(rows)
        assert {entry.id: entry for entry in read("question,answer,Class\n" + "\n".join(rows)).entries} == by_id


@pytest.mark.parametrize("question", ["Why can't I e-mail?", "why  CANT i email", "Why can’t I E-Mail ？"])
def test_an_id_ignores_case_spacing_and_punctuation(read, question):
    assert read(f"q,a\n{question},Because").entries[0].id == "why-cant-i-email"


@pytest.mark.parametrize("answers", [("A", "B"), ("Yes", "Yes")])
@pytest.mark.parametrize("questions", [("Over > 5 kg?", "Over < 5 kg?"), ("What does * mean?", "What does () mean?")])
def test_rows_that_differ_only_by_a_sign_are_two_entries_with_no_warning(read, questions, answers):
    reading = read("q,a\n" + "".join(f"{q},{a}\n" for q, a in zip(questions, answers, strict=True)))
    first = question_id(questions[0])
    assert ({entry.id for entry in reading.entries}, reading.problems) == ({first, f"{first}--2"}, [])


def test_long_questions_that_start_alike_get_short_distinct_ids(read):
    first, second = read("q,a\n" + "".join(f"{'very ' * 40}{end},x\n" for end in "ab")).entries
    assert first.id != second.id
    assert len(first.id) <= 64


def test_an_id_with_two_answers_keeps_both(read):
    reading = read("id,question,answer\nx,One?,A\nx,Two?,B\nx,Three?,B\n")
    assert {entry.id: entry.answer for entry in reading.entries} == {"x": "B", "x--2": "A"}
    assert [problem.code for problem in reading.problems] == ["conflicting_answers"]


def test_incomplete_rows_are_skipped_with_their_place(read):
    reading = read("Frage;Antwort\nWo?;Hier\n\nWann?;\n;Morgen\nFrage;Antwort\n")
    assert len(reading.entries) == 1
    assert [(problem.code, problem.row, problem.column) for problem in reading.problems] == [
        ("missing_answer", 4, "Antwort"),
        ("missing_question", 5, "Frage"),
        ("row_skipped", 6, None),
    ]


@pytest.mark.parametrize(
    ("row", "answer", "code"),
    [
        ("How?,Wait, then pay 1,000", "Wait, then pay 1,000", "extra_cells"),
        ('How?,"Tap "Pay" now"', 'Tap "Pay" now', "stray_quote"),
    ],
)
def test_csv_typed_by_hand_is_kept_and_reported(read, row, answer, code):
    reading = read(f"question,answer\n{row}\n")
    assert (reading.entries[0].answer, reading.problems[0].code) == (answer, code)


def test_an_unquoted_comma_in_a_question_stays_in_it(pairs):
    assert pairs("question,answer\nHi, can I pay?,Yes, by card\n") == [("Hi, can I pay?", "Yes, by card")]


def test_headers_down_the_side_are_not_taken_for_questions(refusal):
    assert refusal("Q,How do I pay?\nA,By card.\nQ,Is it free?\nA,No.\n").code == "ambiguous_columns"


def test_a_link_behind_a_cell_is_reported(read, xlsx):
    def link(book):
        book["FAQ"]["B2"].hyperlink = "https://example.com"

    assert [problem.code for problem in read(xlsx(link, FAQ=[["q", "a"], ["Where?", "Here"]]), "").problems] == [
        "link_not_kept"
    ]


@pytest.mark.parametrize("header", ["foo,bar,baz", "question,answer,reply", "question_en,question_de,answer"])
def test_ambiguous_columns_list_the_headers_and_can_be_mapped(refusal, pairs, header):
    content = f"{header}\nHow?,Like this.,Or so.\n"
    error = refusal(content)
    assert (error.code, error.headers) == ("ambiguous_columns", header.split(","))
    assert "--column question=" in error.remedy
    assert "?column=question=" in error.remedy
    for columns in {"question": "1", "answer": "3"}, {"question": error.headers[0], "answer": error.headers[2].upper()}:
        assert pairs(content, columns=columns) == [("How?", "Or so.")]


def test_a_mapping_that_misses_is_refused(refusal):
    assert refusal(CLEAN, columns={"question": "Titel"}).headers == ["question", "answer"]
    assert "role" in refusal(CLEAN, columns={"topic": "1"}).cause


def test_escapes_stay_as_typed_in_an_ordinary_table(pairs):
    assert pairs("question\tanswer\n'=1+1\tC:\\new\n", "faq.tsv") == [("'=1+1", "C:\\new")]


def test_kendra_csv(read):
    (basic,) = read("Is it free?,Yes,https://example.com/fees\n").entries
    assert (basic.url, basic.metadata) == ("https://example.com/fees", {"_source_uri": ["https://example.com/fees"]})
    reading = read('_question, _answer, _acl_user_allow\nIs it free?, Yes, "ann,bob"\n')
    assert reading.entries[0].private_metadata == {"_acl_user_allow": ["ann", "bob"]}


AZURE = (
    "Question\tAnswer\tSource\tMetadata\tSuggestedQuestions\tIsContextOnly\tPrompts\tQnaId\n"
    'Menu\t\tEditorial\t\t[]\tFalse\t[{"DisplayOrder":0,"QnaId":2,"DisplayText":"Pay"}]\t1\n'
    'Pay?\t"Tap" it\\nthen wait\tEditorial\tcity:oslo | kind:card\t[]\ttrue\t[{"qnaId":3,"displayText":"More"}]\t2\n'
    'Cards?\t"Tap" it\\nthen wait\tEditorial\tcity:oslo | kind:card\t[]\ttrue\t[{"qnaId":3,"displayText":"More"}]\t2\n'
)


def test_an_azure_project(read, zipped):
    files = {
        "QnAs.tsv": AZURE,
        "Synonyms.tsv": 'Synonyms\r\n"DD","direct debit"\r\n',
        "Settings.tsv": "Key\tValue\nLanguage\ten",
    }
    reading = read(zipped(files), "project.zip")
    (entry,) = reading.entries
    assert (entry.id, entry.questions, entry.answer) == ("2", ("Pay?", "Cards?"), '"Tap" it\nthen wait')
    assert entry.metadata == {
        "source": ["Editorial"],
        "city": ["oslo"],
        "kind": ["card"],
        "prompts": ["More"],
        "prompt_ids": ["3"],
        "context_only": ["true"],
    }
    assert reading.synonyms == [("DD", "direct debit")]
    assert [problem.code for problem in reading.problems] == ["missing_answer", "settings_skipped"]


def test_an_azure_project_as_a_workbook(read, zipped, xlsx):
    book = xlsx(
        QnAs=[line.split("\t") for line in AZURE.splitlines()], Synonyms=[["Synonyms"], ['"DD","direct debit"']]
    )
    reading = read(zipped({"KnowledgeBaseReplica.xlsx": book}), "project.zip")
    assert (reading.entries, reading.synonyms) == (read(AZURE, "").entries, [("DD", "direct debit")])


@pytest.mark.parametrize("name", ["faq.txt", "faq"])
def test_prose_with_a_comma_in_each_answer_is_no_table(pairs, name):
    text = "How do I install?\nRun pip, then go.\n\nIs it free?\nYes, always.\n"
    assert pairs(text, name) == [("How do I install?", "Run pip, then go."), ("Is it free?", "Yes, always.")]


def test_a_first_row_that_may_be_a_wordy_header_is_reported(read):
    rows = "Lost card?,Freeze it.\nNew PIN?,Use a cash machine.\n"
    reading = read("What customers ask us most,What we tell them in reply\n" + rows)
    assert [(problem.code, problem.row) for problem in reading.problems] == [("guessed_layout", 1)]
    assert not read("Open today?,Yes.\n" + rows).problems


def test_a_suggested_answer_is_the_answer_unless_there_is_a_plain_one(pairs):
    assert pairs("No.,Customer Question,Suggested Answer\n1,Lost card?,Freeze it.\n") == [("Lost card?", "Freeze it.")]
    assert pairs("Question,Suggested Answer,Answer\nLost card?,Call.,Freeze it.\n") == [("Lost card?", "Freeze it.")]


@pytest.mark.parametrize(
    ("question", "stored"),
    [
        ("Postage for parcels > 5 kg?", "postage-for-parcels-5-kg"),
        ("Charge at -10 °C?", "charge-at-10-c"),
        ("What does () mean?", "what-does-mean"),
        ("Is C++ 3.0 $5?", "is-c-30-5_153cf909d7"),
        ("Wo ist die Straße → Süd?", "wo-ist-die-strasse-süd"),
        ("???", "q_a03b221c6c"),
    ],
)
def test_the_ids_that_earlier_releases_stored_never_change(question, stored):
    assert question_id(question) == stored


def test_a_quoted_cell_of_a_tsv_may_hold_a_tab(pairs):
    assert pairs('question\tanswer\nPrice?\t"Tent\t12 ""a night"""\n', "faq.tsv") == [("Price?", 'Tent\t12 "a night"')]
