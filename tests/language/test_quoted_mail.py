"""A reply by e-mail carries the mail that it replies to, whose question has been dealt with."""

import pytest

from faqmatch import Entry, Matcher

QUOTE = "> Hello,\n>\n> How do I cancel my membership?\n>> Sam\n"
OPENINGS = [
    "On Mon, 4 Jan 2027 at 10:30, Sam <sam@example.com> wrote:\n",
    "On Mon, Jan 4, 2027 at 10:30 AM Sam Miller <\nsam@example.com> wrote:\n\n",
    "Am 04.01.27 um 10:30 schrieb Sam:\r\n",
    "Le 4 janv. 2027 à 10:30, Sam a écrit :\n",
    "2027年1月4日(月) 10:30 Sam <sam@example.com>:\n",
]


@pytest.fixture(scope="module")
def gym():
    return Matcher(
        [
            Entry("cancel", ["How do I cancel my membership?"], "Write to us."),
            Entry("shoes", ["Can I rent climbing shoes?"], "Yes, at the desk."),
            Entry("declined", ["My card was declined"], "Ask your bank."),
        ]
    )


@pytest.mark.parametrize("opening", OPENINGS)
def test_only_the_reply_is_read(gym, opening):
    replies = ["Can I hire shoes?", "Do you have a sauna?", "That did not help."]
    for reply, alone in zip(replies, gym.match_many(replies), strict=True):
        for mail in (f"{reply}\n\n{opening}{QUOTE}", f"{opening}{QUOTE}\n{reply}"):
            result = gym.match(mail)
            assert (result.reason, result.candidates, result.parts) == (alone.reason, alone.candidates, [])


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Hi,\nsince 10:30 I get error 5003:\n> Your card was declined", "declined"),
        (OPENINGS[0] + QUOTE, "cancel"),
    ],
)
def test_another_quote_or_one_that_stands_alone_is_read(gym, message, expected):
    assert gym.match(message).candidates[0].id == expected
