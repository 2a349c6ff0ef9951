"""What a file keeps from the public: columns that nobody made public, drafts and restricted content."""

import json

import pytest

NOTE = {"notes": ["we cancel if they shout"]}


def kinds(reading):
    return reading.entries[0].metadata, reading.entries[0].private_metadata


def test_only_a_column_that_is_headed_or_chosen_as_metadata_is_public(read):
    content = "Question,Answer,Notes,Metadata,Metadata (ours)\nCancel?,Yes,we cancel if they shout,city:oslo,cost:3\n"
    assert kinds(read(content)) == ({"city": ["oslo"]}, NOTE | {"cost": ["3"]})
    assert kinds(read(content, columns={"metadata": "Notes"})) == (NOTE | {"city": ["oslo"]}, {"cost": ["3"]})
    assert read(content, columns={"private_metadata": "Metadata"}).entries[0].metadata == {}


def test_repeating_the_choice_of_a_table_publishes_no_other_column(read):
    content = "Question,Answer,Text,Notes,Margin\nCancel?,Yes,a,b,c\n"
    mapping = read(content).tables[0].mapping
    assert kinds(read(content.replace("Notes", "Remarks"), columns=mapping))[0] == {}


@pytest.mark.parametrize(
    ("content", "public"),
    [
        ("Question\tAnswer\tSource\tMetadata\tQnaId\tNotes\nCancel?\tYes\tEditorial\ta:b\t1\t%s\n", {"source", "a"}),
        ("_question,_answer,_category,Notes\nCancel?,Yes,Orders,%s\n", {"_category"}),
        ('[{"qid": "a", "q": ["Cancel?"], "a": "Yes", "alt": {"ssml": "x"}, "notes": "%s"}]', {"alt.ssml"}),
        ('[{"question": "Cancel?", "answer": "Yes", "metadata": {"a": "b"}, "notes": "%s"}]', {"a"}),
    ],
)
def test_a_vendor_s_fields_for_bots_are_public_and_a_further_column_is_not(read, content, public):
    shown, private = kinds(read(content % NOTE["notes"][0], ""))
    assert (shown.keys(), private) == (public, NOTE)


def test_the_questions_that_customers_suggested_to_azure_are_private(read):
    content = 'Question\tAnswer\tSuggestedQuestions\nPay?\tYes\t[{"ClusterHead":"im ann, can i pay"}]\n'
    assert kinds(read(content, "")) == ({}, {"suggested_questions": ["im ann, can i pay"]})


def test_only_a_web_address_in_a_column_headed_url_is_an_entry_s_url(read):
    rows = "A?,x,https://example.com/a,https://wiki.example.com\nB?,y,javascript:alert(1),\n"
    assert [entry.url for entry in read(f"question,answer,URL,Link\n{rows}").entries] == ["https://example.com/a", None]


ARTICLE = {"title": "Refunds?", "body": "Write to us."}
FRESHDESK = {"title": "Refunds?", "description": "Write to us.", "description_text": "Write to us.", "folder_id": 4}
KENDRA = {"Question": "Refunds?", "Answer": "Write to us."}
STAFF = [{"Name": "staff", "Type": "GROUP", "Access": "ALLOW"}]


@pytest.mark.parametrize(
    ("held", "served"),
    [
        ([ARTICLE | {"draft": True}], [ARTICLE | {"draft": False}]),
        ([ARTICLE | {"user_segment_id": 7}], [ARTICLE | {"user_segment_id": None}]),
        ([ARTICLE | {"user_segment_ids": [7]}], [ARTICLE | {"user_segment_ids": []}]),
        ([ARTICLE | {"isPublished": False}], [ARTICLE | {"isPublished": True}]),
        ([ARTICLE | {"description": "On refunds", "state": "draft"}], [ARTICLE | {"state": "published"}]),
        ([ARTICLE | {"help_center_audience": "all_users"}], [ARTICLE | {"help_center_audience": "everyone"}]),
        ([FRESHDESK | {"status": 1}], [FRESHDESK | {"status": 2}]),
        ({"visibility": 3, "articles": [FRESHDESK]}, {"visibility": 1, "articles": [FRESHDESK]}),
        ([KENDRA | {"AccessControlList": STAFF}], [KENDRA | {"AccessControlList": []}]),
        ([ARTICLE | {"metadata": {"status": "draft"}}], [ARTICLE | {"status": 1, "state": "TX"}]),
    ],
)
def test_a_draft_or_restricted_object_is_switched_off_with_a_warning(read, held, served):
    for document, expected in (held, (False, ["switched_off"])), (served, (True, [])):
        reading = read(json.dumps(document), "")
        assert (reading.entries[0].enabled, [problem.code for problem in reading.problems]) == expected
        assert reading.entries[0].answer == "Write to us."


@pytest.mark.parametrize(
    ("heading", "held", "served"),
    [
        ("Status", "Draft", "Published"),
        ("Review status", "In review", "Reviewed"),
        ("Status", "Not approved", ""),
        ("Status", "Entwurf", "Fertig"),
        ("Published", "no", "2024-05-01"),
        ("Published", "Draft", "yes"),
        ("Approved", "Not yet", "by Ann"),
        ("Visibility", "Agents only", "Everyone"),
        ("_acl_group_allow", "staff", ""),
    ],
)
@pytest.mark.parametrize("is_ignored", [False, True])
def test_a_column_that_marks_drafts_counts_even_if_it_is_ignored(read, heading, held, served, is_ignored):
    columns = {"ignore": heading} if is_ignored else {}
    reading = read(f"Question,Answer,{heading}\nPrices?,40,{held}\nPay?,Yes,{served}\n", columns=columns)
    assert [entry.enabled for entry in reading.entries] == [False, True]
    (warning,) = reading.problems
    assert (warning.code, warning.row, repr(held) in warning.message) == ("switched_off", 2, True)


def test_a_file_whose_drafts_are_all_published_switches_them_on(read):
    assert "enabled" in read("Question,Answer,Status\nPrices?,40,Published\n").fields


@pytest.mark.parametrize(
    ("heading", "served", "held"),
    [
        ("Status", ["Published", "live since May", "yes"], ["Parked", "To be published", "Approved", "Ready", ""]),
        ("Status", ["Done", "Approved by Ann"], ["Open", "Parked"]),
        ("Status", ["Veröffentlicht"], ["Geparkt"]),
        ("Status", ["New", "Stable", ""], ["Draft"]),
        ("State", ["TX", "OK", ""], []),
        ("Audience", ["Everyone", "Students", ""], ["Internal"]),
        ("Published", ["x", "✔️", "3 May 2024"], ["", "Later"]),
        ("Publication status", [""], ["Parked"]),
        ("Visibility", [""], ["Partners"]),
        ("Confidential", ["no", ""], ["Yes (HR)", "✓", "confidential"]),
    ],
)
def test_a_column_that_states_publication_serves_only_what_is_live(read, heading, served, held):
    rows = "".join(f"Question {at}?,Answer {at},{value}\n" for at, value in enumerate(served + held))
    entries = read(f"Question,Answer,{heading}\n{rows}").entries
    assert [entry.enabled for entry in entries] == [True] * len(served) + [False] * len(held)


def test_the_further_rows_of_a_published_entry_need_no_status(read):
    (entry,) = read("id,Question,Answer,Status\n1,Pay?,Yes,Published\n1,Cash?,,\n1,Card?,Yes,\n").entries
    assert entry.enabled


def test_a_draft_that_has_lost_its_answer_does_not_spare_its_entry(read):
    reading = read("Question,Answer,Status\nPay?,Yes,Published\nPrices?,,Draft\nHours?,,Published\n")
    assert [list(row.questions) for row in reading.skipped] == [["Hours?"]]


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("a.md", "status: parked"),
        ("a.md", "summary: broken: YAML\ndraft: true # for now"),
        ("a.html", "published: false"),
        ("_drafts\\a.md", "layout: post"),
    ],
)
def test_a_draft_among_pages_is_switched_off(read, zipped, name, fields):
    files = {name: f"---\ntitle: Prices\n{fields}\n---\nSecret.", "b.md": "---\ntitle: Pay\nstatus: live\n---\nYes."}
    entries = read(zipped(files), "site.zip").entries
    assert [(one.title, one.answer, one.enabled) for one in entries] == [
        ("Prices", "Secret.", False),
        ("Pay", "Yes.", True),
    ]


def test_a_web_page_s_front_matter_counts_when_it_is_uploaded_alone(read):
    (entry,) = read("---\r\ntitle: Prices\r\ndraft: true\r\n---\r\n<p>Secret.<h2></h2><p>Very.", "a.html").entries
    assert (entry.title, entry.answer, entry.enabled) == ("Prices", "Secret.\n\nVery.", False)


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: Sale\npublishDate: 2099-01-02T10:00:00.000Z\n---",
        "+++\ntitle = 'Sale'\npublishDate = 2099-01-02T11:00:00+01:00\n+++",
    ],
)
def test_a_page_is_not_served_before_its_publish_date(read, front):
    assert str(read(f"{front}\nHalf price.", "a.md").entries[0].valid_from).startswith("2099-01-02")
