"""How an answer is cut into passages, and what of it a bot gets to show."""

import pytest

from faqmatch import Entry
from faqmatch.language.passages import passages_of

STEPS = "To return a parcel:\n\n1. Print the **label**.\n2. Tape it to the box.\n   Cover the old one.\n3. Hand it in."
FILLER = "Our warehouse team checks every parcel by hand before it leaves the building. "


def excerpts(answer):
    return list(dict.fromkeys(passage.excerpt for passage in passages_of(answer)))


def test_a_list_stays_with_its_lead_in_and_a_heading_is_never_shown_alone():
    answer = f"# Returns\n\n## By post\n\n{STEPS}\n\n## In a shop\n\nBring the receipt to any of our tills."
    assert (
        excerpts(answer) == excerpts(answer.replace("\n", "\r\n")) == [STEPS, "Bring the receipt to any of our tills."]
    )
    assert [passage.text.partition(":")[0] for passage in passages_of(answer)] == ["By post", "In a shop"]


def test_html_is_shown_as_markdown_and_its_text_stays_text():
    answer = (
        "<h2>Tags</h2><p>These are not allowed in a review:</p><ul><li>&lt;img&gt;</li><li><b>scripts</b></li></ul>"
    )
    assert excerpts(answer) == ["These are not allowed in a review:\n\n* \\<img\\>\n* **scripts**"]


@pytest.mark.parametrize("markup", ["[Read this. It helps.](https://example.com/a)", "**Mind this. It matters.**"])
def test_a_long_paragraph_is_cut_between_sentences_and_outside_markup(markup):
    for before in range(5, 10):
        shown = excerpts(f"{FILLER * before}{markup} {FILLER * 8}")
        assert len(shown) > 1 and any(markup in excerpt for excerpt in shown)
        assert all(excerpt.endswith((".", markup)) for excerpt in shown)


@pytest.mark.parametrize(
    "answer", ["<p><br></p>", "<p>&nbsp;</p>", "<div>" * 2_000 + "x</div>", "---\n\n---", "# \n\n#"]
)
def test_an_answer_with_no_text_has_no_passage(answer):
    assert passages_of(answer) == []


def test_each_piece_of_a_long_table_has_its_header():
    header = "| Country | Days |\n|---|---|\n"
    shown = excerpts(
        header + "".join(f"| Country number {number} | {number} working days |\n" for number in range(200))
    )
    assert len(shown) > 1 and all(excerpt.startswith(header) for excerpt in shown)


def test_a_late_section_of_a_long_article_is_found_under_its_heading(matcher_of):
    sections = [f"## Packing, part {number}\n\n{FILLER * 45}" for number in range(5)]
    sections[4:4] = ["## Fridges and freezers\n\nLeave it standing upright for six hours before you plug it in."]
    article = Entry("delivery", ("Delivery",), "\n\n".join(sections), url="https://example.com/delivery")
    best = matcher_of({"eat": "Where can I eat?"}, article).match("how long must my new fridge stand before use?").match
    assert (best.id, best.url) == ("delivery", "https://example.com/delivery")
    assert best.passage == "Leave it standing upright for six hours before you plug it in."
