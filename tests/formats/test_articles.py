"""Pages that are one article, pages that are a list of questions, and several pages together."""

import pytest

from faqmatch.documents import Document
from faqmatch.formats import read_documents

SECTIONS = "## By post\n\nUse the label.\n\n## In a shop\n\nBring the receipt."
QUESTIONS = "## Is it free?\n\nYes.\n\n## Who pays?\n\nWe do."
LISTED = [("Is it free?", "Yes."), ("Who pays?", "We do.")]
INTRODUCTION = "You may send back whatever you bought from us, as long as it is unused. " * 4 + "Here is how."


@pytest.fixture(params=["alone", "in a zip"])
def page(request, pairs, zipped):
    return lambda text: pairs(text, "a.md") if request.param == "alone" else pairs(zipped({"a.md": text}), "a.zip")


@pytest.mark.parametrize("title", ["# %s\n\n", "---\ntitle: %s\n---\n", '+++\ntitle = "%s"\n+++\n\n', "%s\n===\n"])
@pytest.mark.parametrize("body", ["Thirty days.", f"Thirty days.\n\n{SECTIONS}", f"{INTRODUCTION}\n\n{QUESTIONS}"])
def test_a_page_with_text_of_its_own_is_one_article(page, title, body):
    assert page(title % "Returns" + body) == [("Returns", body)]


@pytest.mark.parametrize(
    "top", ["", "# Returns\n", "---\ntitle: Returns\n---\nWelcome.\n\n", f"# Returns FAQ\n{INTRODUCTION}\n\n"]
)
def test_a_page_of_questions_is_a_list(page, top):
    assert page(top + QUESTIONS) == LISTED


def test_the_text_under_a_title_that_asks_is_not_lost_to_the_questions_below_it(page):
    body = f"Yes, within thirty days of delivery.\n\n{QUESTIONS}"
    assert page(f"# Can I return it?\n{body}") == [("Can I return it?", body)]


def test_a_table_within_an_article_stays_in_it(page):
    body = f"{INTRODUCTION} {INTRODUCTION}\n\n| Problem | Solution |\n|---|---|\n| No label | Print it |"
    assert page(f"# Returns\n{body}") == [("Returns", body)]


def test_a_text_that_mostly_answers_no_question_is_refused(refusal):
    assert refusal(f"{INTRODUCTION * 5}\n\n{QUESTIONS}", "a.md").code == "no_entries"


@pytest.mark.parametrize("saved", [str, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_front_matter_gives_the_title_the_address_and_private_metadata(read, saved):
    text = "---\ntitle: Returns\nurl: https://example.com/r\ntags: [post, shop]\nowner: Ann\n---\n# Returns\nSend it.\n"
    (entry,) = read(saved(text), "returns.md").entries
    assert (entry.id, entry.answer, entry.url, entry.enabled) == ("returns", "Send it.", "https://example.com/r", True)
    assert (entry.metadata, entry.private_metadata["tags"]) == ({}, ["post", "shop"])


@pytest.mark.parametrize("body", ["Forty euros.", QUESTIONS])
@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: Prices\ndraft: true\n---\n",
        "\n---\ntitle: Prices\npublished: false\n---\n",
        '+++\ntitle = "Prices"\ndraft = true\n+++\n',
        "---\ntitle: Prices: the new ones\ndraft: true\n---\n",
    ],
)
def test_a_draft_is_switched_off(read, front, body):
    reading = read(front + body, "a.md")
    assert {entry.enabled for entry in reading.entries} == {False}
    assert {problem.code for problem in reading.problems} == {"switched_off"}


def test_a_page_in_a_folder_of_drafts_is_switched_off(read, zipped):
    files = {"_drafts/prices.md": "# Prices\nForty euros.", "_posts/returns.md": "# Returns\nSend it."}
    assert [entry.enabled for entry in read(zipped(files), "site.zip").entries] == [False, True]


def test_an_article_keeps_no_markup_of_its_site(pairs):
    text = """---
title: Your ID
accepted: [A passport, A licence]
---
We accept:
{% include list.html items=page.accepted %}
{% comment %}Ask Bob first.{% endcomment %}
See [the form]({{ site.baseurl }}/form){:class="link"}, and type `{% raw %}` or <your name>.

<div class="accordion">
  <h2><button>By post</button></h2>
  <div>
    <p>Send a copy.

    <ol><li>Sign it.<li>Post it.</ol>
  </div>
</div>

## Related articles

* [Photos](/photos)
"""
    assert pairs(text, "id.md")[0][1] == (
        "We accept:\n\n- A passport\n- A licence\n\nSee [the form](/form), and type `{% raw %}` or &lt;your name>.\n\n"
        "## By post\n\nSend a copy.\n\n1. Sign it.\n2. Post it."
    )


def test_a_deep_list_swallows_no_later_entry(pairs):
    deep = "".join(f"{'  ' * depth}- x\n" for depth in range(40))
    assert pairs(f"## How?\n\n{deep}\n{QUESTIONS}", "a.md")[1:] == LISTED


@pytest.mark.parametrize(
    "picture", ["![Lid](data:image/png;base64,%s)", '<img src="data:image/png;base64,%s">', "![][a]\n\n[a]: <data:,%s>"]
)
def test_an_embedded_picture_is_left_out_with_a_warning(read, picture):
    reading = read(f"## Where?\n\nUnder the lid.\n\n{picture % ('A' * 60_000)}\n\n{QUESTIONS}", "a.md")
    assert (reading.entries[0].answer, [one.code for one in reading.problems]) == (
        "Under the lid.",
        ["picture_left_out"],
    )


def test_the_documents_of_a_source_keep_their_address_and_audience_and_a_damaged_one_is_named():
    reading = read_documents(
        [
            Document("1", "returns.html", b"<h1>Returns</h1><a href=form>Send it.</a>", url="https://example.com/r/"),
            Document("2", "list.md", QUESTIONS.encode(), url="https://example.com/q", public=False),
            Document("3", "cut.json", b'[{"q": "How?", "a'),
            Document("4", "login.html", b"<h1>Welcome</h1><p>Hello.<form><input type=password></form>"),
            Document("5", "long.md", b"# Terms\n" + b"word " * 20_000),
            Document("6", "empty.md", b"---\ntitle: Index\n---\n"),
        ]
    )
    assert [(entry.id, entry.answer, entry.url, entry.enabled) for entry in reading.entries] == [
        ("is-it-free", "Yes.", "https://example.com/q", False),
        ("who-pays", "We do.", "https://example.com/q", False),
        ("returns", "[Send it.](https://example.com/r/form)", "https://example.com/r/", True),
    ]
    assert reading.unread == ["cut.json", "login.html", "long.md"]
