"""An e-mail carries a signature, and often the mail that it replies to. Neither asks anything."""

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
            Entry("email", ["Change your e-mail address"], "Open your profile."),
            Entry("phone", ["What is your phone number?"], "It is on our door."),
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
    "headers",
    [
        "________________________________\nFrom: Sam <sam@example.com>\nSent: Monday, January 4, 2027 10:30 AM\n"
        "To: Gym\nSubject: Leaving\n",
        "-----Ursprüngliche Nachricht-----\r\nVon: Sam [mailto:sam@example.com]\r\nGesendet: 04.01.2027 10:30\r\n"
        "An: Gym\r\nCc: Jo\r\nBetreff: Kündigung\r\n",
        "De : Sam <sam@example.com>\nEnvoyé : lundi 4 janvier 2027 10:30\nÀ : Gym\nObjet : Départ\n",
    ],
)
def test_a_mail_under_its_headers_is_left_out(gym, headers):
    for reply in "Can I hire shoes?", "That did not help.":
        result, alone = gym.match_many([f"{reply}\n\n{headers}\nHow do I cancel my membership?\n\nSam", reply])
        assert (result.reason, result.candidates, result.parts) == (alone.reason, alone.candidates, [])


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Hi\nE-mail: a@example.com\nDate: 4.1.2027 10:30\nName: Jo\nSize: 41\n\nCan I hire shoes?", "shoes"),
        ("Hi,\nsince 10:30 I get error 5003:\n> Your card was declined", "declined"),
        (OPENINGS[0] + QUOTE, "cancel"),
        ("Hi,\nI placed order 4711 at 10:30 and need climbing shoes. It only says:\n> Received", "shoes"),
        ("Hi,\nCan I rent shoes on 4 Jan 2027 at 10:30? It only says:\n> Received", "shoes"),
        (f"Hi,\nI need to rent shoes on 4 Jan 2027 at 10:30.\n{OPENINGS[0]}{QUOTE}", "shoes"),
    ],
)
def test_nothing_else_is_taken_for_a_quoted_mail(gym, message, expected):
    assert gym.match(message).candidates[0].id == expected


@pytest.mark.parametrize(
    "signature",
    [
        "Best regards,\nAnna Smith, anna@example.com",
        "Thanks,\nAnna\nPhone: 0171 2345678",
        "Kind regards\nAnna Smith\nE-mail: anna@example.com\nPhone +44 20 7946 0000",
    ],
)
def test_a_signature_is_no_second_question(gym, signature):
    result = gym.match(f"Dear team,\n\nI am coming on Friday. Can I hire climbing shoes?\n\n{signature}")
    assert (result.match.id, result.parts) == ("shoes", [])


def test_a_question_below_the_signature_is_read(gym):
    result = gym.match("Can I hire climbing shoes?\n\nBest regards,\nAnna\n\nPS: How can I cancel my membership?")
    assert [part.match.id for part in result.parts] == ["shoes", "cancel"]
