"""The secrets here are made up, and joined from parts so that no scanner takes them for real."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unbraid.core.masking import mask_secrets

NOISE = "q7Lm2Xv9Rt4Bn8Kc1Zp6Wd3Hs5Yf0Gj" * 40
TOKENS = {
    "aws": "AK" + "IA" + NOISE[:16].upper(),
    "discord": "M" + NOISE[:25] + "." + NOISE[:6] + "." + NOISE[:38],
    "discord webhook": "discord.com/api/" + "webhooks/" + "1" * 18 + "/" + NOISE[:68],
    "github": "gh" + "p_" + NOISE[:36],
    "github fine-grained": "github" + "_pat_" + NOISE[:22] + "_" + NOISE[:59],
    "gitlab": "gl" + "pat-" + NOISE[:20],
    "google": "AI" + "za" + NOISE[:35],
    "jwt": "ey" + "J" + NOISE[:30] + ".ey" + "J" + NOISE + "." + NOISE[:43],
    "language model": "sk" + "-proj-" + NOISE[:120],
    "slack": "xo" + "xb-" + "1234567890-" * 2 + NOISE[:24],
    "slack app": "xa" + "pp-1-" + NOISE[:60],
    "slack webhook": "https://hooks.slack.com/" + "services/T0123/B0123/" + NOISE[:24],
    "stripe": "sk" + "_live_" + NOISE[:99],
    "telegram": "123456789" + ":AA" + NOISE[:33],
}
KEY_HEADER = "-----BEGIN " + "RSA PRIVATE KEY-----"
KEY_FOOTER = "-----END " + "RSA PRIVATE KEY-----"


@pytest.mark.parametrize("kind", TOKENS)
def test_a_token_is_masked_whole_wherever_it_stands(kind):
    for sentence in ("{}", "why does `{}` fail?", "I set {}. Then", "これは{}です"):
        masked = sentence.format("•" * len(TOKENS[kind]))
        assert mask_secrets(sentence.format(TOKENS[kind])) == masked


def test_a_token_is_found_at_any_place_in_a_long_word():
    for length in range(480, 1100, 13):
        assert mask_secrets("/" * length + TOKENS["github"]) == "/" * length + "•" * 40


@pytest.mark.parametrize(
    ("form", "secret"),
    [
        ("login fails with password={} why?", "swordfish"),
        ("export DB_PASSWORD='{}'", "correct horse battery"),
        ('{{"user": "ana", "password": "{}"}}', "swordfish"),
        ("user: ana\npassword: {}\nport: 5432", "swordfish"),
        ("Password: {} does not work", "hunter2"),
        ("**password:** `{}`", "swordfish"),
        ("my password is {}, is that bad?", "Tr0ub4dor&3"),
        ("パスワード：{}", "hunter2"),
        ("mysql --password={} -h db", "p@ss(w0rd"),
        ("Server=db;Pwd={};Port=1", "swordfish"),
        ("GET /v1?access_token={}&page=2", NOISE[:20]),
        ("aws_secret_access_key = {}", NOISE[:20] + "/" + NOISE[:19]),
        ("my API key: {} is refused", NOISE[:32]),
        ("SECRET_KEY={} in .env", NOISE),
        ("postgres://ana:{}@db.example/app", "sw@rd!fish"),
        ("redis://:{}@localhost", "swordfish"),
        ("git clone https://{}@example.com/app", NOISE[:40]),
        ("curl -u ana:{} example.com", "swordfish"),
        ("login --password {} fails", "hunter2"),
        ("user: ana, pass: {}", "hunter2"),
        ("<password>{}</password>", "swordfish"),
        ("password\N{NO-BREAK SPACE}= {}", "hunter2"),
        ("password={}", "!@#$%^"),
        ("curl -H 'Authorization: Bearer {}'", NOISE[:30]),
        (KEY_HEADER + "\n{}\n" + KEY_FOOTER + " is refused", NOISE[:64] + "\nab=="),
        (KEY_HEADER + "\n{}\nand so on", NOISE[:64]),
    ],
)
def test_a_secret_is_masked_and_what_surrounds_it_is_kept(form, secret):
    assert mask_secrets(form.format(secret)) == form.format("•" * len(secret))


@pytest.mark.parametrize(
    "text",
    [
        "I forgot my password: what do I do now?",
        "the password is wrong, and the token is expired",
        "fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
        "id 123e4567-e89b-12d3-a456-426614174000",
        'password = os.environ["DB_PASSWORD"]',
        "def login(user: str, password: str) -> None:",
        "connect(password=password, token=self.token, max_tokens=100)",
        "use password=$DB_PASSWORD or password=<yours>",
        "if password == other: sorted(rows, key=itemgetter)",
        "PWD=/home/ana",
        "go get -u https://example.com/tool",
        "use the --password flag, or docker run -u 1000:1000",
        "that is no secret :wink:",
        "let token = token_clone;",
        "https://example.com:8080/@ana and git@example.com:ana/app",
        "see sk-learn-compatible-estimators-and-more",
        "a Basic understanding of Bearer authentication",
        f"it starts with {KEY_HEADER} and ends with {KEY_FOOTER}",
    ],
)
def test_prose_code_and_hashes_are_left_alone(text):
    assert mask_secrets(text) == text


FRAGMENTS = [*TOKENS.values(), KEY_HEADER, KEY_FOOTER, "password", "://", *"=:@'\"\n é"]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=5), max_size=12).map("".join))
def test_every_character_is_kept_in_its_place_or_masked(text):
    for before, after in zip(text, mask_secrets(text), strict=True):
        assert after in (before, "•")


def test_masking_loads_no_torch_opens_no_connection_and_hides_no_warning():
    program = f"""
import sys, warnings
events = set()
sys.addaudithook(lambda event, _: events.add(event))
from unbraid.core.masking import mask_secrets
mask_secrets({" ".join(TOKENS.values())!r})
assert "torch" not in sys.modules
assert not events & {{"socket.connect", "socket.getaddrinfo"}}
warnings.warn("still shown")
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "still shown" in result.stderr
