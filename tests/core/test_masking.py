"""The secrets here are made up, and joined from parts so that no scanner takes them for real."""

import random
import string
import subprocess
import sys
from base64 import b64encode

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
        ("DB_PASSWORD_PROD={} is not picked up", "swordfish"),
        ("SECRET_KEY_BASE={}", "0f3c9a" * 12),
        ("dbPasswordOld: {}", "hunter22"),
        ("APP_KEY={}", "base64:" + NOISE[:21] + "+" + NOISE[:21] + "="),
        ("PAYMENTS_KEY={}", "summer2024x"),
        ("root:{}@tcp(db:3306)/shop", "sw@rd/fish"),
        ("connect to ana:{}@db.example:5432", "hunter22"),
        ("postgres://ana:{}@db.example/app", "sword/fish"),
        ("postgres://ana:{}@db/app", "12/fish"),
        ("SMTP_PASS_PROD={}", "swordfish"),
        ("client_secret: {}", "my-app-secret"),
        ("docker login --password {} registry.example", "swordfish"),
        ("the password is {}", "12345678"),
        ("why is `mysql -p{}` refused?", NOISE[:12]),
        ("sqlplus scott/{}@shop", "swordfish"),
        (r'{{"body": "{{\"password\":\"{}\",\"user\":\"ana\"}}"}}', "swordfish"),
        ("env:\n- name: DB_PASSWORD\n  value: {}\n- name: PORT", "swordfish"),
        ('[{{"name": "API_TOKEN", "value": "{}"}}]', "swordfish"),
        ('<add key="Password" value="{}" />', "swordfish"),
        ("define('DB_PASSWORD', '{}');", "hunter22"),
        ("    client-key-data: {}", b64encode((KEY_HEADER + NOISE[:90]).encode()).decode()),
        ("{} is silent", "https://hooks.slack.com/" + "triggers/T0123/456789/" + "0f3c9a1b" * 4),
        ("https://chat.example/hooks/{} is silent", NOISE[:26].lower()),
        ("https://maps.example/tiles?zoom=2&k={}", NOISE[:24]),
        ("redis-cli -h cache -a {} ping", "swordfish"),
        ("why is `mysql -u app -p{} shop` refused?", "swordfish"),
        ("mysqldump -h db \\\n  -p'{}' shop", "sword fish"),
        ("docker login -u bo -p {} registry.example", "swordfish"),
        ("sshpass -p {} ssh -p 2222 box", "swordfish"),
        ("sqlcmd -U sa -P {}", "swordfish"),
        ("ldapsearch -x -w {} -b dc=example", "swordfish"),
        ("kilnctl sync --api-key {}", "hunter22"),
        ("kilnctl sync --token {}", "hunter22"),
        ("CREATE USER app WITH PASSWORD '{}';", "swordfish"),
        ("alter user app identified by '{}';", "swordfish"),
        ("machine git.example login bo password {}", "swordfish"),
        ("Cookie: theme=dark; kiln={}; lang=en", "abc123def456"),
        ("SET PASSWORD FOR 'app'@'%' = '{}';", "swordfish"),
        ("ALTER USER scott IDENTIFIED BY {};", "tiger2024"),
        ('echo "{}" | sudo -S apt update', "swordfish"),
        ("echo {} | docker login -u bo --password-stdin", "swordfish"),
        ("echo 'bo:{}' | chpasswd", "swordfish"),
        ('ConvertTo-SecureString "{}" -AsPlainText', "swordfish"),
        ("openssl enc -aes-256-cbc -k {} -in notes", "swordfish"),
        ("kilnctl -u bo -p {} sync", "hunter22"),
        ("lftp -u bo,{} files.example", "hunter22"),
        ("xfreerdp /u:bo /p:{} /v:box", "hunter22"),
        ('get(url, auth=("bo", "{}"))', "hunter22"),
        ("the creds are admin:{}.", "hunter22"),
        ("login: admin / {}", "hunter22"),
        ("user admin pass {}", "hunter22"),
        ("db:5432:shop:app:{}", "hunter22"),
        ("ENV API_TOKEN {}", "hunter22"),
        ("| password | {} |", "hunter22"),
        ("the password is now {}", "hunter22"),
        ("connect('db','{}',5)", "xK9#mP2$vL8q"),
        ("JWT_SIGNING_KEY={}", "swordfish"),
        ("GITHUB_PAT={}", "abc123def456"),
        ("- value: {}\n  name: DB_PASSWORD", "swordfish"),
        ('{{"value": "{}", "name": "API_TOKEN"}}', "swordfish"),
        ("password: >-\n  {}", "swordfish"),
        ("net user bo {} /add", "swordfish"),
        ("useradd -m -p {} bo", "swordfish"),
        ("ssh-keygen -t ed25519 -N '{}'", "sword fish"),
        ("snmpwalk -v2c -c {} switch", "swordfish"),
        ("curl -uana:{} example.com", "swordfish"),
        ("aws configure set aws_secret_access_key {}", "summer2024x"),
        ("Authorization: {}", "0f3c9a1b" * 5),
        ("pw is {}", "hunter22"),
        ("my PIN is {}.", "4839"),
        ('setPassword("{}")', "hunter22"),
        ("connect('db', 'root', '{}')", "hunter22"),
        ("admin / {} gets you in", "Winter2024!"),
        ("app password: {}", "abcd efgh ijkl mnop"),
        ("the password is {}", "correct-horse-battery-staple"),
        ("my new password is {}.", "Blue-Otter-42"),
        ("recovery code {}", "q7Lm-2Xv9-Rt4B-n8Kc"),
        ("why is {} refused?", "pat-" + "na1-11111111-2222-4333-8444-555555555555"),
        ("lösenordet är {}", "Sommar2024"),
        ("le mot de passe du wifi c'est {}", "Soleil2024"),
        ("la password è {}", "estate2024"),
        ("kata sandi: {}", "hunter22"),
        ("كلمة المرور: {}", "hunter22"),
        ("Passwort: {}", "swordfish"),
        ("mein Kennwort lautet {}, oder?", "Sommer2024"),
        ("min adgangskode er {}", "sommer24"),
        ("mot de passe : {}", "soleil12"),
        ("la contraseña es {} y falla", "verano24"),
        ("a senha é {}", "verao2024"),
        ("пароль {} не подходит", "qwerty123"),
        ("密码是{}，为什么不行", "abc12345"),
        ("パスワードは{}です", "sakura2024"),
        ("비밀번호는 {}입니다", "seoul2024"),
        ("the password for staging is {} since Monday", "Winter2024!"),
        ("I changed my password to {}.", "Winter2024"),
        ("my password is {0}, but {0} is refused", "hunter2"),
        ("log in as admin / {} please", NOISE[:10]),
        ("try {} instead", "xK9#mP2$vL8q"),
        ("is {} still good?", "9f8c2b7e4d1a6f3c0b5e8d7a2c4f1e6b"),
        ("we sign with `{}`", NOISE[:12] + "/" + NOISE[12:20] + "+" + NOISE[:18]),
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
        "a basic ubuntu-22.04-server image",
        "Can't locate revision identified by 'c41f9e07b2aa'",
        "the password reset to v2.14.3 needs npm:lodash4@4.17.21",
        "sort key: created_at_2024_v2",
        "no such secret: my-app-tls",
        "cache key: build-linux-x64-v3, ssh key: id_ed25519, auth: oauth2_proxy",
        "key: Ctrl+Shift+F12 since session: 2024-03-02T10:00",
        "API key: missing\npassword: incorrect",
        "the password is base64-encoded, and pin: 13 is high",
        "- name: PORT\n  value: 5432\n- name: DB_PASSWORD",
        "Noooooooooooooooooooooooooooo, Aaaaaaaaaaaaaaaaaaaaaargh, I" + "x" * 130,
        "where is parcel 1Z999AA10123456784?",
        "Reset password: https://app.example/reset",
        "secretName: my-app-tls, PASSWORD_MIN_LENGTH=12, password_encryption = scram-sha-256",
        "mkdir -p build2/out && ssh -p 2222 box && mysql -u app -p shop",
        "docker login registry.example && docker run -p 8080:80 app",
        "docker run -u app -p 127.0.0.1:80:80/tcp app && journalctl -u app -p warning",
        "echo done | tee log && login: https://app.example/v2",
        "our password manager is 1Password, since backup-20240115T103000Z",
        "Mein Passwort ist abgelaufen, was nun?",
        "パスワードは変更できますか？ 密码是什么？",
        "leave OPENAI_API_KEY= in the file",
        f"https://docs.example/d/{NOISE[:44]}/edit and youtube.example/watch?v={NOISE[:11]}",
        "image@sha256:" + "9f8c2b7e4d1a6f3c" * 4,
        "trace id 9f8c2b7e4d1a6f3c0b5e8d7a2c4f1e6b in 3f78685",
        "pod api-7d9f8b6c5d-x2k4j, on i-0a1b2c3d4e5f67890, for U02AB3CD4EF",
        "XMLHttpRequest2, getS3ObjectV2Async, x86_64-unknown-linux-gnu, GeForceRTX3080Ti",
        "Geschwindigkeitsbegrenzung, wszystkiego najlepszego, hahahahahahahahahaha",
        f"it starts with {KEY_HEADER} and ends with {KEY_FOOTER}",
    ],
)
def test_prose_code_and_hashes_are_left_alone(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize(
    ("alphabet", "length"),
    [
        (string.ascii_letters + string.digits, 16),
        (string.ascii_letters + string.digits + "+/", 40),
        (string.ascii_letters + string.digits + "-_", 43),
        (string.ascii_lowercase + string.digits, 32),
        (string.ascii_uppercase + "234567", 32),
        ("0123456789abcdef", 32),
    ],
)
def test_nearly_every_random_string_is_masked_with_nothing_to_announce_it(alphabet, length):
    chance = random.Random(length)
    secrets = ["".join(chance.choices(alphabet, k=length)) for _ in range(300)]
    missed = [each for each in secrets if mask_secrets(f"try {each}.") != f"try {'•' * length}."]
    assert len(missed) <= 6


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
