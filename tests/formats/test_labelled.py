import pytest

from faqmatch.entries import LabelledQuery
from faqmatch.errors import InvalidInputError
from faqmatch.formats import Pair, read_pairs, read_queries

QUERIES = [LabelledQuery("lost my card", ("lost", "stolen")), LabelledQuery("nice weather")]
PAIRS = [Pair(1, '"Hi" there', "Hello, you"), Pair(0, 'A 5" screen', "Bye")]


@pytest.mark.parametrize(
    "text",
    [
        "query,id,kind\nlost my card,lost|stolen,x\nnice weather,,y\n",
        "Test set\n\nID;Question\nlost | stolen;lost my card\n;nice weather\n",
        "lost my card\tlost|stolen\nnice weather\t\n",
    ],
)
def test_queries(text):
    assert read_queries(text.encode("utf-16"), "") == QUERIES


@pytest.mark.parametrize(
    "text",
    [
        '1\t"Hi" there\tHello, you\n0\tA 5" screen\tBye\n',
        '1\t"""Hi"" there"\tHello, you\n0\t"A 5"" screen"\tBye\n',
        'id,qid1,qid2,question1,question2,is_duplicate\n1,1,2,"""Hi"" there","Hello, you",1\n2,3,4,A 5" screen,Bye,0\n',
        'sentence_a\tsentence_b\tlabel\n"Hi" there\tHello, you\ttrue\nA 5" screen\tBye\t0,0\n',
    ],
)
def test_pairs(text):
    assert read_pairs(text.encode(), "") == PAIRS


def test_workbooks(xlsx):
    assert read_queries(xlsx(Sheet=[["query", "id"], ["pay", 7]]), "q.xlsx") == [LabelledQuery("pay", ("7",))]
    assert read_pairs(xlsx(Sheet=[["text1", "text2", "score"], ["a", "b", 2.5]]), "p.xlsx") == [Pair(2.5, "a", "b")]


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        (read_queries, "foo,bar\na,b\n", "'foo', 'bar' do not say"),
        (read_queries, "query,id\n,pay\n", "row 2"),
        (read_queries, "query,id\nhi, you,pay\n", "row 2"),
        (read_pairs, "1\ta\tb\nnan\tc\td\n", "row 2.*not a number"),
        (read_pairs, "n/a\ta\tb\n1\tc\td\n", "row 1.*not a number"),
        (read_pairs, "1\ta\tb\n0\tc\t\n", "row 2.*blank"),
        (read_pairs, "just some text\n", "no pairs"),
    ],
)
def test_a_bad_row_is_an_error_since_skipping_it_would_change_the_figures(reader, text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        reader(text.encode(), "")
