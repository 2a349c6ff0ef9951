"""What makes a query the very question that an entry stores, and what a correction of its spelling may change."""

import pytest

from faqmatch.text import question_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("How do I reset my PIN?", "  how do i  reset my pin "),
        ("What's an e-ticket, please?!", "whats an e ticket please"),
        ('What is COVID-19 (the "virus")?', "what is covid 19 the virus"),
        ("¿Dónde está mi IBAN?", "dónde está mi iban"),
        ("Comment payer ?", "comment payer"),
        ("你好，如何重置密码？", "你好如何重置密码"),
        ("Is −10 too cold?", "is -10 too cold"),
        ("Postage for < 5 kg", "postage for <5kg"),
    ],
)
def test_case_spacing_and_punctuation_make_no_other_question(one, other):
    assert question_key(one) == question_key(other)


@pytest.mark.parametrize(
    "subjects",
    [
        ["10", "-10", "+10", "±10", "~10", "10%", "10°", "$10", "€10", "1.0", "1 0", ".10", "10'", '10"', "(-1.0)"],
        ["5 kg", "< 5 kg", "> 5 kg", "≤ 5 kg", "<= 5 kg", "= 5 kg", "!= 5 kg"],
        ["C", "C++", "C#", "C--", "--C", "-C", ".C", "@C", "C*"],
        ["*", "()", "[]", "?", "!", '"?"', '"!"', "&", "&&", "→", "←", "👍", "👎"],
        ["a+b", "a-b=", "a*b", "a/b", "a=b", "a!=b"],
    ],
)
def test_a_sign_makes_another_question(subjects):
    assert len({question_key(f"What does {subject} mean?") for subject in subjects}) == len(subjects)


@pytest.mark.parametrize(
    ("query", "read_as"),
    [
        ("How do I back up MSSQL?", "How do I back up MSSQL?"),
        ("how do i back up mssql", "how do i back up mssql"),
        ("can I export to MariaDC", "can I export to MariaDC"),
        ("how do i back up myqsl", "how do i back up mysql"),
        ("RESTORE MY DATABSE", "RESTORE MY database"),
    ],
)
def test_a_slip_is_corrected_and_a_name_is_not(matcher_of, query, read_as):
    matcher = matcher_of({"backup": "Can I back up a MySQL or MariaDB database?"}, verifier=None)
    assert matcher.match(query, explain=True).explain["read_as"] == read_as
