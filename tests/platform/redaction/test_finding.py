"""What counts as a secret, and what becomes of it, however the text is cut."""

import json
import re
import string
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planted import leaks, noise, private_key, token

from perdure.domain.secrets import Secrets, in_strings
from perdure.domain.text import clip

pytestmark = pytest.mark.guarantee(31)

CONFIGURED, MARKED = "correct horse 7 battery", 'Zq9 "läuft"\nweiter/4\\x'
# Each is (what precedes it, the credential, what follows it).
SHAPES = [
    *(
        ("", start + "_-"[dash] + noise(start, length), "")
        for start, dash, length in [
            ("sk", 1, 40),
            ("sk_live", 0, 24),
            ("whsec", 0, 32),
            ("ghp", 0, 36),
            ("github_pat", 0, 40),
            ("glpat", 1, 20),
            ("xoxb", 1, 30),
            ("hf", 0, 34),
        ]
    ),
    ("", "AK" + "IA" + noise(1, 16, string.ascii_uppercase), ""),
    ("", "AI" + "za" + noise(2, 35), ""),
    ("", ".".join(["ey" + "J" + noise(3, 20), "ey" + "J" + noise(4, 30), noise(5, 30)]), ""),
    ("Bearer ", noise(6, 30) + "7", ""),
    ('"Authorization": "Basic ', noise(7, 24), '"'),
    ("postgres://app:", noise(8, 14) + "7", "@db/shop"),
    ("postgres://app:", "%23" + noise(12, 14), "@db/shop"),
    ("postgres://app:", "123#" + noise(16, 14), "@db/shop"),
    ("", "sk-" + "lf-1b2c3d4e-5f6a-4b7c-8d9e-0f1a2b3c4d5e", ""),
    ("postgres://app:", "$x" + noise(13, 14), "@db/shop"),
    ("postgres://app:", noise(14, 12) + "7@" + noise(15, 8), "@db/shop"),
    ("aws_secret_access_key  =  ", noise(9, 40), ""),
    ('"SecretAccessKey": "', noise(10, 40), '"'),
    ("", private_key(11), ""),
]
GAPS = [" ", "\n", "\t", ", ", "\\n", " é ", '"', "=", ": ", "\x1b[31m", " … "]
WORDS = ["Bearer", "Basic", "sk-", "-----BEGIN", "correct h", "Zq9", "task-list", "[secret:", "]", "https://a.b/c"]


def knowing(configured=True):
    secrets = Secrets({CONFIGURED: "SHOP_KEY"} if configured else {}, "salt")
    secrets.mark(MARKED)
    return secrets


@st.composite
def texts(draw):
    """A text, and the secrets in it."""
    secret = st.sampled_from([*SHAPES, ("", CONFIGURED, ""), ("", MARKED, "")])
    word = st.sampled_from(WORDS).map(lambda word: (word, "", ""))
    parts = draw(st.lists(st.tuples(secret | word, st.sampled_from(GAPS)), max_size=8))
    text = "".join("".join(part) + gap for part, gap in parts)
    return text, [max(value.split("-----"), key=len) for (_, value, _), _ in parts if value]


@settings(max_examples=200)
@given(texts())
def test_hiding_leaves_no_piece_of_a_secret_and_loses_only_the_configured_one(sample):
    (text, values), secrets, elsewhere = sample, knowing(), Secrets(salt="another")
    hidden = secrets.hide(text)
    assert not leaks({"hidden": hidden, "redacted": knowing().redact(text)}, *values)
    assert secrets.hide(hidden) == secrets.redact(hidden) == hidden
    for id, value in secrets.values.items():
        elsewhere.mark(value, id)
    assert elsewhere.reveal(hidden) == text.replace(CONFIGURED, "[redacted:SHOP_KEY]")


@settings(max_examples=200)
@given(texts(), st.lists(st.integers(1, 40), min_size=1, max_size=5))
def test_a_stream_shows_the_start_of_the_hidden_text_however_it_is_cut(sample, sizes):
    (text, _), secrets = sample, knowing()
    shown, passed, heard = "", 0, 0
    while heard < len(text):
        heard += sizes[heard % len(sizes)]
        count = secrets.settled(text[passed:heard])
        shown, passed = shown + secrets.hide(text[passed : passed + count]), passed + count
    assert shown + secrets.hide(text[passed:]) == knowing().hide(text)


def test_plain_text_is_held_back_by_no_more_than_its_last_word():
    assert knowing().settled("The late orders are on the") == len("The late orders are on ")


@pytest.mark.parametrize(
    "before",
    ["\x1b[0m", "\x1b[m", "\x1b[01;31m\x1b[K", "\x1b[38;5;208m", "\x1b[2J", "\x1b(B", "\x1b[?25h", "\\n", "a%3D", "語"],
)
def test_a_credential_is_found_right_after_an_escape_sequence(before):
    assert Secrets().redact(before + token(1)) == before + "[redacted]"


@pytest.mark.parametrize(
    "text",
    [
        "risk-assessment-for-Q3-2024-final and [ask-Finance-about-the-2024-orders]",
        "Bearer tokens are short-lived. Basic authentication is not.",
        "postgres://app:${PASSWORD}@db, https://example.com:8080/a@b, git@example.com:a/b.git",
        "https://shop.example:8443,ann@example.com http://localhost:3000?to=bob@example.com redis://app:$PASSWORD@db",
        "https://blog.example/sk-learn-pipeline-tutorial-2024",
        f"commit {noise(1, 40, '0123456789abcdef')}",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert Secrets().hide(text) == text


def test_an_example_password_is_hidden_in_its_url_and_not_as_a_word():
    hidden = Secrets().hide("Use postgres://app:password@db, with your password")
    assert re.fullmatch(r"Use postgres://\[secret:\w{10}\]@db, with your password", hidden)


def test_a_value_known_by_what_precedes_it_is_hidden_where_it_stands_alone_too():
    value = noise(1, 30) + "7"
    assert value not in Secrets().hide(f"{value} was sent as Bearer {value}")


def test_a_value_is_found_quoted_and_a_url_survives_being_passed_on():
    secrets = knowing()
    for quoted in (json.dumps(MARKED), json.dumps(MARKED, ensure_ascii=False), repr(MARKED)):
        assert secrets.reveal(secrets.hide(quoted)[1:-1]) == MARKED
    for url in (f"/?key={encode(MARKED)}" for encode in (quote, quote_plus)):
        assert "weiter" not in secrets.hide(url) and secrets.reveal(secrets.hide(url)) == url


def test_a_configured_secret_inside_a_longer_credential_cannot_be_revealed():
    secrets = Secrets({token(1): "SHOP_KEY"})
    assert secrets.hide(f"Bearer v2.{token(1)}") == "Bearer [redacted:SHOP_KEY]"
    assert secrets.mark(token(1)) == "[redacted:SHOP_KEY]" and not secrets.values


def test_a_text_that_was_clipped_before_a_value_was_marked_shows_no_half_of_it():
    assert knowing().redact(clip(f"Log in with {MARKED}", 25)) == "Log in with [redacted]…"


def test_a_marked_word_does_not_rename_a_field():
    secrets = Secrets()
    marker = secrets.mark("user")
    assert in_strings({"user": "user", token(1): 1}, secrets.redact) == {"user": marker, "[redacted]": 1}
