"""A FAQ.md where not every question ends in a question mark, and not every question mark ends a question."""

import pytest

FAQ = [("What is Foo?", "A tool."), ("The build fails on ARM.", "Use gcc."), ("Is it free?", "Yes.")]
TEMPLATES = {
    "top headings": "# {q}\n{a}",
    "bold in a list": "{n}. **{q}**\n\n   {a}",
    "bold with numbers": "**{n}. {q}**\n\n{a}",
    "list items": "- {q}\n\n  {a}",
    "label above": "**Question:**\n\n{q}\n\n**Answer:**\n\n{a}",
    "label as a heading": "## Question {n}\n{q}\n## Answer\n{a}",
    "exam labels": "Q.{n} {q}\nAns:- {a}",
    "spanish labels": "**P: {q}**\nR: {a}",
    "numbers in brackets": "### ({n}) {q}\n{a}",
    "links to the top": '## {q} <sup>[top](#)</sup>\n{a}\n\n<p>(<a href="#top">back to top</a>)</p>\n\n[↑](#faq)',
    "folded answers": "## {q}\n<details><summary>Click to expand</summary>\n\n{a}\n</details>",
    "mkdocs": '??? question "{q}"\n\n    {a}',
    "hugo": '{{{{< details "{q}" >}}}}\n{a}\n{{{{< /details >}}}}',
    "callouts": "> [!faq]- {q}\n> {a}",
    "mdx": '<Accordion title="{q}">\n  {a}\n</Accordion>',
}


def written(template):
    return "".join(template.format(q=q, a=a, n=n) + "\n\n" for n, (q, a) in enumerate(FAQ, 1))


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
def test_a_statement_marked_like_the_questions_is_one(pairs, template):
    assert pairs(written(template), "FAQ.md") == FAQ


def test_a_title_that_asks_is_no_question(pairs):
    assert pairs("# Got questions?\n\nRead on.\n\n" + written("## {q}\n{a}"), "FAQ.md") == FAQ


@pytest.mark.parametrize("template", ["**{n}. {q}**\n\n{a}", "### {q}\n{a}"])
def test_only_the_faq_part_of_a_readme_is_read(read, pairs, template):
    text = f"# Foo\n## Installation\npip\n## Usage\n### Library\nimport\n## FAQ\n{written(template)}## License\nMIT"
    assert pairs(text, "README.md") == FAQ
    assert [problem.code for problem in read(text, "README.md").problems] == ["text_skipped"] * 3


@pytest.mark.parametrize(
    ("template", "answer"),
    [
        ("## {q}\n{a}", "### Symptoms\nIt stops.\n### Fix\nUpdate."),
        ("## {q}\n{a}", "Check:\n\n1. Is it on?\n2. Is it new?"),
        ("{n}. {q}\n\n{a}", "Steps:\n\n1. Download it\n   - from here\n2. Run it"),
        ("**{q}**\n\n{a}", "Yes.\n\n**Important**\n\nBack up first."),
        (
            "<details><summary>{q}</summary>\n\n{a}\n</details>",
            "No.\n<details><summary>Show log</summary>\nx\n</details>",
        ),
    ],
)
def test_the_parts_of_an_answer_stay_in_it(pairs, template, answer):
    text = "\n\n".join(template.format(q=q, a=answer, n=n) for n, q in enumerate(["Why?", "How?", "When?"], 1))
    assert pairs(text, "FAQ.md") == [("Why?", answer), ("How?", answer), ("When?", answer)]


def test_recurring_subheadings_are_no_questions(pairs):
    answer = "### Symptoms\nIt stops.\n### Fix\nUpdate."
    assert pairs(f"# FAQ\n## Crash\n{answer}\n## Hang\n{answer}", "FAQ.md") == [("Crash", answer), ("Hang", answer)]


def test_questions_at_several_levels_and_in_several_styles(read):
    text = (
        "# FAQ\n## General\n### What is Foo?\nA tool.\n### It crashes\nUpdate.\n#### Why is that?\nBugs.\n"
        "## Money\n**Is it free?**\nNo.\n\n**Cards?**\nYes.\n## Who can help?\nWe can.\n"
    )
    assert [(entry.questions[0], entry.answer, entry.private_metadata) for entry in read(text, "FAQ.md").entries] == [
        ("What is Foo?", "A tool.", {"section": ["General"]}),
        ("It crashes", "Update.", {"section": ["General"]}),
        ("Why is that?", "Bugs.", {"section": ["General"]}),
        ("Is it free?", "No.", {"section": ["Money"]}),
        ("Cards?", "Yes.", {"section": ["Money"]}),
        ("Who can help?", "We can.", {}),
    ]


def test_a_question_beside_a_table_is_reported(read):
    reading = read("| Q | A |\n|---|---|\n| Why? | So |\n| How? | Thus |\n\n## When?\nNow", "FAQ.md")
    assert (len(reading.entries), [(p.code, p.row) for p in reading.problems]) == (2, [("text_skipped", 6)])
