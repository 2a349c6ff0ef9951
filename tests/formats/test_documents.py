import json
from dataclasses import asdict

import pytest

from faqmatch.entries import Translation

PAIRS = [("How do I pay?", "By card."), ("Is it free?", "no")]
RECORDS = [{"question": question, "answer": answer} for question, answer in PAIRS]
NODES = [{"@type": "Question", "name": q, "acceptedAnswer": {"@type": "Answer", "text": a}} for q, a in PAIRS]
PAGE = {"@context": "https://schema.org", "@type": "FAQPage", "mainEntity": NODES}
JSON_SHAPES = {
    "list": RECORDS,
    "wrapped": {"title": "Help", "description": "Ours", "faqs": RECORDS},
    "grouped": [{"title": "Money", "content": RECORDS}],
    "by section": {"Money": RECORDS[:1], "Other": RECORDS[1:]},
    "by id": dict(zip("ab", RECORDS, strict=True)),
    "page with its own fields": {
        "title": "Help",
        "description": "Ours",
        "metadata": {"title": "Help", "description": "Ours"},
        "about": {"last updated": "May"},
        "sections": [{"name": "Money", "questions": RECORDS}],
    },
    "envelopes": {"data": [{"id": number, "fields": record} for number, record in enumerate(RECORDS)]},
    "map": dict(PAIRS),
    "rows": PAIRS,
    "columns": {"question": {"0": PAIRS[0][0], "1": PAIRS[1][0]}, "answer": {"0": PAIRS[0][1], "1": PAIRS[1][1]}},
    "intents": {"intents": [{"tag": a, "patterns": [q], "responses": [a]} for q, a in PAIRS]},
    "qnabot": {"qna": [{"qid": a, "q": [q], "a": a} for q, a in PAIRS]},
    "kendra": {"SchemaVersion": 1, "FaqDocuments": [{"Question": q, "Answer": a} for q, a in PAIRS]},
    "check": {"entries": [{"id": a, "questions": [q], "answer": a} for q, a in PAIRS], "warnings": [{"code": "x"}]},
    "json-ld": PAGE,
    "graph": {"@graph": [{"@type": "WebSite", "name": "Shop"}, PAGE]},
}


def each(template, joint="\n"):
    return joint.join(template.format(q=q, a=a, n=n) for n, (q, a) in enumerate(PAIRS, 1))


TEXTS = {
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "list.yaml": each("- question: {q}\n  answer: {a}"),
    "rows.yml": each("- - {q}\n  - {a}"),
    "map.yml": each("{q}: {a}"),
    "bot.qna": each("# ? {q}\n```markdown\n{a}\n```"),
    "headings.md": "---\ntitle: FAQ\n---\n# FAQ\n\nHello.\n\n- [How do I pay?](#a)\n\n"
    + each("## {q}\n\n{a}\n\n---\n"),
    "numbered.md": each('<a name="{n}"></a>\n### {n}. {q} {{#x}}\n{a}\n\n[Back to top](#faq)\n'),
    "underlined.md": each("{q}\n------\n{a}\n"),
    "bold.md": "# FAQ\n\n" + each("**{q}**\n{a}\n"),
    "bold-inline.md": each("- **{q}** {a}"),
    "labels.md": each("Q: {q}\nA: {a}"),
    "bold-labels.md": each("**Q:** {q}\n\n**A:** {a}\n"),
    "all-bold.md": each("**Q{n}: {q}**  \n**A**: {a}\n"),
    "heading-labels.md": each("#### Q: {q}\nA: {a}\n"),
    "details.md": each("<details>\n  <summary><b>{q}</b></summary>\n\n{a}\n</details>\n"),
    "list.md": each("{n}. {q}\n\n   {a}\n"),
    "nested-list.md": each("* {q}\n    * {a}"),
    "quoted-questions.md": each("> {q}\n\n{a}\n"),
    "quoted-answers.md": each("**{q}**\n> {a}\n"),
    "definitions.md": each("{q}\n: {a}\n"),
    "table.md": "| Question | Answer |\n|---|---|\n" + each("| {q} | {a} |"),
    "plain.txt": each("{q}\n{a}\n"),
    "script.html": f'<!DOCTYPE html><script type="application/ld+json">{json.dumps(PAGE)}</script>',
    "microdata.html": each(
        '<div itemscope itemtype="https://schema.org/Question"><h3 itemprop="name">Q: {q}</h3>'
        '<div itemscope itemprop="acceptedAnswer"><p itemprop="text">{a}</p></div></div>'
    ),
    "headings.html": "<html><nav>Lost?</nav><h1>Help</h1>" + each("<h2>{q}</h2><p>{a}</p>") + "</html>",
    "icons.html": each(
        '<div itemscope itemtype="http://schema.org/Question/"><b itemprop="name">{q}<i class="material-icons">add</i>'
        '</b><div itemscope itemprop="acceptedAnswer"><meta itemprop="text" content="{a}"></div></div>'
    ),
    "no-end-tags.html": "<!doctype html><table><tr><th>Question<th>Answer" + each("<tr><td>{q}<td>{a}"),
    "italic-answers.md": each("**Q: {q}**\n\n*A: {a}*\n"),
    "front-matter.md": "---\ntitle: Help\nitems:\n" + each("- id: a\n  title: {q}\n  content: {a}") + "\n---\n",
    "sphinx.rst": "FAQ\n===\n\n" + each(".. _q{n}:\n\n{q}\n--------------\n\n:ref:`{a} <there>`\n"),
    "unclosed.html": "<dl>" + each("<dt>{q}<dd>{a}") + "</dl>",
    "accordion.html": each("<details><summary>{q}</summary><p>{a}</p></details>"),
}


@pytest.mark.parametrize("document", JSON_SHAPES.values(), ids=JSON_SHAPES)
def test_json_shapes(pairs, document):
    assert pairs(json.dumps(document), "faq.json") == PAIRS


@pytest.mark.parametrize("name", TEXTS)
def test_text_formats(pairs, name):
    assert pairs(TEXTS[name], name) == PAIRS
    assert pairs(TEXTS[name].replace("\n", "\r"), name) == PAIRS
    assert pairs(TEXTS[name].replace("\n", "\r\n").encode("utf-16"), name) == PAIRS


@pytest.mark.parametrize("name", TEXTS)
def test_text_formats_without_a_name(pairs, name):
    assert pairs(TEXTS[name], "") == PAIRS


def test_markdown_sections_subheadings_code_and_links(read):
    answer = "See [docs].\n\n#### On Linux\n\n```sh\n# why not?\n```\n\n- Is it plugged in?\n- Is it on?"
    reading = read(
        f"# FAQ\n## Setup\n### How do I start?\n{answer}\n### It crashes\nUpdate.\n## Money\n### Fees?\nNone.\n"
        "## Licence\nMIT\n\n[docs]: https://example.com\n",
        "FAQ.md",
    )
    assert [(entry.questions[0], entry.answer, entry.private_metadata["section"]) for entry in reading.entries] == [
        ("How do I start?", f"{answer}\n\n[docs]: https://example.com", ["Setup"]),
        ("It crashes", "Update.", ["Setup"]),
        ("Fees?", "None.", ["Money"]),
    ]
    assert [problem.code for problem in reading.problems] == ["text_skipped"]


def test_markdown_headings_need_no_question_marks(pairs):
    assert pairs("# Help\n## Paying\nBy card.\n## Fees\nNone.\n", "a.md") == [("Paying", "By card."), ("Fees", "None.")]


def test_html_in_an_answer_becomes_markdown(pairs):
    node = {**NODES[0], "acceptedAnswer": {"text": '<p>See <a href="/fees">fees</a> &amp; more.</p>'}}
    assert pairs(json.dumps(node), "") == [("How do I pay?", "See [fees](/fees) & more.")]


def test_broken_json_ld_is_reported_and_refused_only_if_the_page_shows_nothing(read, pairs, refusal):
    script = f'<html><script type="application/ld+json">{json.dumps(PAGE).replace("}]", "},]")}</script>'
    page = script + each("<h2>{q}</h2><p>{a}</p>")
    assert pairs(page, "faq.html") == PAIRS
    assert "JSON-LD" in read(page, "faq.html").problems[-1].message
    assert refusal(script, "faq.html").code == "invalid_json"


def test_an_answer_given_as_a_list_or_an_object(read):
    records = [{"q": "A?", "answer": ["One.", "Two."]}, {"q": "B?", "answers": ["Yes.", "Sure."]}]
    records += [{"q": "C?", "a": {"text": "Here.", "link": "/c"}}, {"q": "D?", "responses": {"correct": "Good"}}]
    reading = read(json.dumps(records), "")
    assert [(entry.answer, entry.private_metadata) for entry in reading.entries] == [
        ("One.\n\nTwo.", {}),
        ("Yes.", {"other_answers": ["Sure."]}),
        ("Here.", {"a.link": ["/c"]}),
    ]
    assert [(problem.code, problem.row) for problem in reading.problems] == [
        ("other_answers", 1),
        ("other_answers", 2),
        ("missing_answer", 4),
    ]


def test_one_language_of_several_is_the_main_one(read, refusal, pairs):
    content = json.dumps([{"question": {"en": "Pay?", "de": "Zahlen?"}, "answer": {"en": "Card", "de": "Karte"}}])
    assert read(content, "").entries[0].translations == {"de": Translation(("Zahlen?",), "Karte")}
    assert read(content, "", language="de").entries[0].translations == {"en": Translation(("Pay?",), "Card")}
    assert "question.de" in refusal(content, "", language="fr").headers
    assert pairs(content, "", columns={"question": "question.de", "answer": "answer.de"}) == [("Zahlen?", "Karte")]


def test_what_check_prints_reads_back(read):
    reading = read("question,answer,Topic,active\nFee?,5,a,no\nfee,7,b,yes\nWhy?,,c,\n")
    printed = {
        "entries": [asdict(entry) for entry in reading.entries],
        "warnings": [problem.model_dump() for problem in reading.problems],
        "tables": [table.model_dump() for table in reading.tables],
    }
    again = read(json.dumps(printed), "kb.json")
    assert (again.entries, again.problems) == (reading.entries, [])


def test_yaml_anchors_merges_and_several_documents(read):
    text = "- &base {q: Pay, a: &card By card, team: x}\n- {<<: *base, q: Cost}\n---\n- {q: Refund, a: *card}\n---\n"
    assert [(entry.id, entry.answer, entry.private_metadata) for entry in read(text, "a.yml").entries] == [
        ("pay", "By card", {"team": ["x"]}),
        ("cost", "By card", {"team": ["x"]}),
        ("refund", "By card", {}),
    ]


def test_front_matter_copied_from_a_web_page_has_no_break_spaces(pairs):
    assert pairs(TEXTS["front-matter.md"].replace(" ", "\xa0"), "faq.md") == PAIRS


def test_numbers_stay_as_typed(pairs):
    assert (
        pairs('[{"q": "Version?", "a": 1.10}]', "") == pairs("- q: Version?\n  a: 1.10", "") == [("Version?", "1.10")]
    )


def test_unknown_keys_can_be_mapped(refusal, pairs):
    content = '[{"ask": "How?", "tell": "So."}]'
    assert refusal(content, "a.json").headers == ["ask", "tell"]
    assert pairs(content, "a.json", columns={"question": "ask", "answer": "tell"}) == [("How?", "So.")]


def test_incomplete_records_and_repeated_keys_are_reported(read):
    reading = read('[{"q": "A?", "a": "1", "a": "2"}, {"q": "B?"}, "stray"]', "a.json")
    assert [problem.code for problem in reading.problems] == ["repeated_key", "missing_answer", "row_skipped"]


def test_azure_json(read):
    record = {
        "id": 7,
        "answer": "By card.",
        "questions": ["Pay?"],
        "metadata": [{"name": "city", "value": "oslo"}],
        "context": {"isContextOnly": False, "prompts": [{"displayOrder": 0, "qnaId": 8, "displayText": "Fees"}]},
    }
    reading = read(json.dumps({"qnaDocuments": [record], "wordAlterations": [{"alterations": ["DD", "debit"]}]}), "")
    assert reading.entries[0].metadata == {"city": ["oslo"], "prompts": ["Fees"], "prompt_ids": ["8"]}
    assert (reading.entries[0].id, reading.synonyms) == ("7", [("DD", "debit")])


def test_a_request_to_create_an_azure_kb(read):
    records = [{"id": 0, "questions": [q], "answer": a, "source": "", "metadata": []} for q, a in PAIRS]
    reading = read(json.dumps({"qnaList": records, "urls": ["https://example.com/faq"]}), "")
    assert [entry.id for entry in reading.entries] == ["how-do-i-pay", "is-it-free"]
    assert [problem.code for problem in reading.problems] == ["link_not_followed"]


def test_qna(read):
    pair = "# ?Coffee?\n- Espresso?\n**Filters:**\n- city = {0}\n  ```\n  \\#1 is in {0}\n  ```\n"
    prompts = "**Prompts:**\n- [Tea](#?Tea) `context-only`\n"
    text = f'> note\n<a id = "5"></a>\n{pair.format("oslo")}{prompts}{pair.format("bern")}[more](./b.qna)'
    reading = read(text, "a.qna")
    first, second = reading.entries
    assert (first.id, first.questions, first.answer) == ("5", ("Coffee?", "Espresso?"), "#1 is in oslo")
    assert (first.metadata["prompts"], second.metadata) == (["Tea"], {"city": ["bern"]})
    assert [problem.code for problem in reading.problems] == ["broken_prompt", "link_not_followed"]


def test_qna_synonyms(read):
    reading = read("# ?Hi\n```\nHello\n```\n$DD : qna-alterations =\n- direct debit\n- debit\n", "a.qna")
    assert (reading.synonyms, reading.problems) == ([("DD", "direct debit", "debit")], [])


NLU = """nlu:
- intent: faq/pay
  examples: |
    - can I pay by [card](method)?
    # a comment
    - is [cash]{"entity": "method"} ok
- intent: bye
  examples: |
    - see you
- synonym: card
  examples: |
    - visa
"""
RESPONSES = (
    "responses:\n  utter_faq/pay:\n  - text: Is card ok? Yes.\n  - text: Sure.\n  utter_farewell:\n  - text: Bye.\n"
)
RULES = "rules:\n- rule: leave\n  steps:\n  - intent: bye\n  - action: utter_farewell\n"


def test_rasa_in_one_file_or_a_zip(read, zipped):
    reading = read(NLU + RESPONSES + RULES, "bot.yml")
    pay, bye = reading.entries
    assert (pay.id, pay.questions) == ("faq/pay", ("can I pay by card?", "is cash ok"))
    assert (pay.private_metadata, bye.answer, reading.synonyms) == (
        {"other_answers": ["Sure."]},
        "Bye.",
        [("card", "visa")],
    )
    files = {"data/nlu.yml": NLU, "domain.yml": RESPONSES, "data/rules.yml": RULES, "config.yml": "language: en"}
    assert read(zipped(files), "bot.zip").entries == reading.entries


@pytest.mark.parametrize("half", [NLU, RESPONSES])
def test_half_of_a_rasa_project_says_what_is_missing(refusal, half):
    assert "zip" in refusal(half, "bot.yml").remedy


@pytest.mark.parametrize("name", ["faq.qna", "faq.txt"])
def test_qna_copied_from_a_web_page_has_no_break_spaces(read, name):
    text = "# ? Open today?\n**Filters: **\n- region = uk\n```\nYes.\n```\n".replace(" ", "\xa0")
    [entry] = read(text, name).entries
    assert (entry.answer, entry.metadata) == ("Yes.", {"region": ["uk"]})


@pytest.mark.parametrize("name", ["faq.txt", "", "faq.md"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Q: Is there a lift?\nA: Yes, at the back.\n", [("Is there a lift?", "Yes, at the back.")]),
        (
            "How to join:\n\nFill in the form.\n\nYou need:\n\n- a photo\n\nWhere to swim:\n\nnote: lane two.\n",
            [("How to join", "Fill in the form.\n\nYou need:\n\n- a photo"), ("Where to swim", "note: lane two.")],
        ),
        (
            "# Pool\n\n## Hours\nMon: 9-5\n\n## Prices\n- Adult: 4\n- Child: 2\n",
            [("Hours", "Mon: 9-5"), ("Prices", "- Adult: 4\n- Child: 2")],
        ),
    ],
)
def test_prose_that_looks_like_data(pairs, text, expected, name):
    assert pairs(text, name) == expected


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("conversations:\n- - Is there a lift?\n  - Yes.\n  - There is one.\n", "a.yml"),
        ('[["Is there a lift?", "Yes.", "There is one."], ["Open?", "At 9."]]', "a.json"),
        ('{"Is there a lift?": ["Yes.", "There is one."]}', "a.json"),
        ('[{"question": "Is there a lift?", "response": ["Yes.", "There is one."]}]', "a.json"),
    ],
)
def test_alternative_replies_are_set_aside_with_a_warning(read, text, name):
    reading = read(text, name)
    assert (reading.entries[0].answer, reading.entries[0].private_metadata) == (
        "Yes.",
        {"other_answers": ["There is one."]},
    )
    assert [problem.code for problem in reading.problems] == ["other_answers"]


def test_keywords_can_be_questions_but_settings_are_not(pairs, refusal):
    answers = {"lift": "It is at the back.", "towels": "Bring your own towel."}
    assert pairs(json.dumps(answers), "") == pairs(json.dumps({"faq": answers}), "") == list(answers.items())
    assert (
        refusal('{"name": "pool", "version": "1.0", "description": "Our site for swimmers"}', "").code == "no_entries"
    )


def test_pipes_separate_phrasings_if_most_questions_have_them(read):
    assert [
        entry.questions for entry in read("- {q: lift|stairs, a: x}\n- {q: pay | cost, a: y}", "a.yml").entries
    ] == [
        ("lift", "stairs"),
        ("pay", "cost"),
    ]
    reading = read("- {q: What is a|b, a: x}\n- {q: Why, a: y}", "a.yml")
    assert (reading.entries[0].questions, reading.problems[0].code) == (("What is a|b",), "unclear_value")


@pytest.mark.parametrize("name", ["faq.json", "faq.md", "faq.txt"])
@pytest.mark.parametrize("template", ["```json\n%s\n```\n", "Here is your FAQ:\n\n```\n%s\n```\nAnything else?"])
def test_json_in_a_markdown_fence(pairs, template, name):
    assert pairs(template % json.dumps(RECORDS, indent=1), name) == PAIRS


@pytest.mark.parametrize(
    ("text", "name", "line"),
    [
        ('```json\n[{"q": "Pay?", "a": "Yes"}]\n', "faq.json", 1),
        ('~~~json\n[{"q": "Pay?", "a": "Yes"}]\n~~~\n', "faq.json", 1),
        ('Two parts\n```json\n[{"q": "Pay?", "a": "Yes"}]\n```\nand\n```json\n[]\n```\n', "faq.json", 2),
        ("Here it is:\n```yaml\n- question: Pay?\n  answer: Yes\n```\n", "faq.yaml", 2),
    ],
)
def test_a_fence_that_cannot_be_taken_off_is_named(refusal, text, name, line):
    assert f"Line {line} has a Markdown fence" in refusal(text, name).cause
