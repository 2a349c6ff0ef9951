import pytest
from tests.formats.samples import docx, paragraph, pdf, run, table

PAIRS = [("Is parking free?", "Yes, for guests."), ("When is breakfast?", "From seven to ten.")]
WRAPPED = [
    "You may bring a dog to any of our hotels, as long as it stays on a lead in the",
    "Garden Room and on the terrace, where other guests may be having their break-",
    "fast. It costs nothing.",
]


WORD_STYLES = {
    "headings": lambda q, a: paragraph(q, heading=1) + paragraph(a),
    "bold in several runs": lambda q, a: paragraph(run(q[:4], "<w:b/>"), run(q[4:], "<w:b/>")) + paragraph(a),
    "labels": lambda q, a: paragraph(run("Question: ", "<w:b/>"), q) + paragraph(run("Answer: ", "<w:b/>"), a),
    "typed numbers": lambda q, a: paragraph(f"1. {q}") + paragraph(a) + paragraph(),
    "a line break": lambda q, a: paragraph(run(q, "<w:b/>"), "<w:r><w:br/></w:r>", a),
    "hidden words": lambda q, a: (
        paragraph(q, heading=2)
        + paragraph(run("No. ", '<w:strike w:val="0"/><w:vanish/>'), run(a, '<w:vanish w:val="0"/>'))
    ),
    "struck-out words": lambda q, a: paragraph(q, heading=2) + paragraph(run("No. ", "<w:strike/>"), a),
}


@pytest.mark.parametrize("title", ["", paragraph("For our guests"), paragraph("For our guests", heading=1)])
@pytest.mark.parametrize("style", WORD_STYLES.values(), ids=WORD_STYLES)
def test_the_questions_of_a_word_document(pairs, style, title):
    assert pairs(docx(title, *(style(*pair) for pair in PAIRS)), "a.docx") == PAIRS


def test_a_table_in_a_word_document(pairs):
    assert pairs(docx(paragraph("Our FAQ"), table([("Question", "Answer"), *PAIRS])), "") == PAIRS


def test_a_word_document_without_questions_is_an_article(pairs):
    text = paragraph("Dogs are welcome."), paragraph("Fees", heading=2), paragraph("# of dogs: 2")
    answer = "Dogs are welcome.\n\n## Fees\n\n\\# of dogs: 2"
    assert pairs(docx(paragraph("House rules", heading=1), *text), "a.docx") == [("House rules", answer)]
    assert pairs(docx(text[0]), "Dogs.docx") == [("Dogs", "Dogs are welcome.")]


@pytest.mark.parametrize(
    "lines",
    [
        lambda q, a: [q, a],
        lambda q, a: [f"Q1: {q}", f"A: {a}"],
        lambda q, a: [(q, "B", 11), a, ""],
        lambda q, a: [(q, "R", 14), a],
        lambda q, a: [(f"1. {q}", "B", 11), a],
    ],
)
def test_the_questions_of_a_pdf(pairs, lines):
    assert pairs(pdf([("For our guests", "B", 18), *(line for pair in PAIRS for line in lines(*pair))]), "") == PAIRS


def test_a_pdf_s_wrapped_lines_are_joined_and_its_headers_and_footers_left_out(pairs):
    first = ["Acme Hotels", ("Dogs?", "B", 11), *WRAPPED[:1], "Page 1 of 2"]
    second = ["Acme Hotels", *WRAPPED[1:], "Page 2 of 2"]
    answer = " ".join(WRAPPED).replace("- ", "")
    assert pairs(pdf(first, second), "a.pdf") == [("Dogs?", answer)]


def test_a_scanned_pdf_is_refused_and_a_scanned_page_reported(read, refusal):
    assert refusal(pdf([], []), "a.pdf").code == "scanned_pdf"
    (warning,) = read(pdf(PAIRS[0], [], PAIRS[1]), "a.pdf").problems
    assert "Page 2" in warning.message


def test_restructured_text_reads_no_other_file(pairs, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("Secret.")
    text = f"Returns\n=======\n\nUse `the form <https://example.com>`_.\n\n.. include:: {secret}\n"
    assert pairs(text, "a.rst") == [("Returns", "Use [the form](https://example.com).")]
