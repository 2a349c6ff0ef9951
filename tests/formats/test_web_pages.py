"""HTML as people write it."""

import html
import random

import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from faqmatch.formats.documents.html_text import html_to_markdown

ARTICLE = "<h1>Returns</h1><p>Thirty days.<h2>By post</h2><ol start=3><li>Pack it.<li>Send it.</ol>"
MENU = "<ul><li><a href=/>Home</a><li><a href=/why>Why us?</a></ul>"


def rendered(markdown):
    return BeautifulSoup(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown), "html.parser")


@pytest.mark.parametrize(
    "layout",
    [
        f"<table><tr><td><table class=nav><tr><td>{MENU}</table><td>{ARTICLE}<button>Print</button></table>",
        f"<h1>Acme</h1>{ARTICLE.replace('h1', 'h2')}",
        f"<h1>Acme</h1><main>{ARTICLE.replace('h1', 'h2')}</main>",
        f"<nav>{MENU}</nav><main>{ARTICLE}</main><p>Call us.",
        f"<header><h1>Acme</h1>{MENU}</header>{ARTICLE}<footer>Acme Ltd</footer><script>track()</script>",
        f'<div class="navbar">{MENU}</div><div class="sidebar">{ARTICLE}<div id="footer">Acme Ltd</div></div>',
        f"<article><div class=breadcrumbs>{MENU}</div>{ARTICLE}<form>Useful? <button>Yes</button></form></article>Ads",
        ARTICLE.replace("<h1>Returns</h1>", f"<header><a href=/>Acme</a><h1>Returns</h1>{MENU}</header>"),
    ],
)
def test_navigation_and_footers_are_no_part_of_an_article(read, layout):
    page = f'<!doctype html><title>Returns | Acme</title><link rel=canonical href="https://example.com/r">{layout}'
    (entry,) = read(page, "returns.html").entries
    assert (entry.questions, entry.url) == (("Returns",), "https://example.com/r")
    assert entry.answer == "Thirty days.\n\n## By post\n\n3. Pack it.\n4. Send it."


def test_a_long_page_that_omits_its_end_tags(pairs):
    page = "<h1>Help</h1>" + "".join(f"<h2>Why {n}?</h2><p>Because {n}.<p>So." for n in range(600))
    assert pairs(page, "a.html") == [(f"Why {n}?", f"Because {n}.\n\nSo.") for n in range(600)]


def test_a_page_s_text_stays_text():
    pieces = [
        *"#>-+*_`~[]()!\\|=&<",
        " ",
        " ",
        "a",
        "1.",
        "2)",
        "<img src=x>",
        "&amp;",
        "[a](b)",
        "[a]: b",
        "```",
        "\n",
    ]
    choices = random.Random(0)
    for _ in range(1_000):
        text = "".join(choices.choices(pieces, k=choices.randint(1, 7)))
        shown = rendered(html_to_markdown(f"<p>{html.escape(text)}</p>"))
        assert (shown.get_text().split(), {tag.name for tag in shown.find_all()} - {"p"}) == (text.split(), set()), text


def test_plain_text_gets_no_escapes():
    text = "Pay 2 * 3 to user_name (AT&T) - see C:\\new if a < b, or #1."
    assert html_to_markdown(f"<p>{html.escape(text)}</p>") == text


@pytest.mark.parametrize(
    "address",
    ["javascript:alert(1)", " JaVa\tScript:alert(1)", "vbscript:x", "data:text/html,x", "javascript&amp;colon;x"],
)
def test_a_link_that_runs_a_script_is_dropped(address):
    assert html_to_markdown(f'<a href="{address}">Click</a>') == "Click"


@pytest.mark.parametrize(
    "markup",
    [
        '<a href="/a) <img src=x> (b">Click</a>',
        '<a href="/a">x](javascript:alert(1)) [y</a>',
        "<a href='/a' title='\\\") &lt;img src=x&gt;'>Click</a>",
        "<pre>```\n&lt;img src=x&gt;</pre>",
        "<code>a\n\n&lt;img src=x&gt;</code>",
        "&lt;<span></span>img src=x&gt;",
    ],
)
def test_no_address_or_code_breaks_out_into_markup(markup):
    shown = rendered(html_to_markdown(markup))
    assert (shown.img, [link["href"][:2] for link in shown.find_all("a")]) in [(None, []), (None, ["/a"])]


@pytest.mark.parametrize(
    "page",
    ["<h1>Sign in</h1><p>Use your work account.", "<h1>Acme</h1><p>Hi<input type=password>", "<h1>404 Not Found</h1>x"],
)
def test_a_sign_in_or_error_page_is_no_article(refusal, page):
    assert "sign in or reports an error" in refusal(page, "a.html").cause
