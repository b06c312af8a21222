"""Secrets whose format gives them away: providers' tokens, and private keys.

Most formats come from detect-secrets. Only its patterns are used, never its scanner, which would
ask each provider whether a secret is live.
"""

import re
import warnings
from collections.abc import Iterator

from unbraid.core.masking.values import Span, end_of

# Importing the library redirects the whole program's warnings, and leaving this block undoes that.
with warnings.catch_warnings():
    from detect_secrets.plugins import (
        aws,
        discord,
        github_token,
        jwt,
        mailchimp,
        sendgrid,
        slack,
        square_oauth,
        stripe,
        twilio,
    )

_LIBRARY_FORMATS = (
    aws.AWSKeyDetector.denylist[0],  # the key's id; its secret is found by the name before it
    *discord.DiscordBotTokenDetector.denylist,
    *github_token.GitHubTokenDetector.denylist,
    *jwt.JwtTokenDetector.denylist,
    *mailchimp.MailchimpDetector.denylist,
    *sendgrid.SendGridDetector.denylist,
    *slack.SlackDetector.denylist,
    *square_oauth.SquareOAuthDetector.denylist,
    *stripe.StripeDetector.denylist,
    twilio.TwilioKeyDetector.denylist[1],  # the key, not the account's id
)
# Formats that the library lacks. The look-ahead spares words such as `sk-learn-…`.
_OTHER_FORMATS = re.compile(
    r"\b(?:github_pat_|gl(?:pat|dt|rt|ptt)-|xapp-|xox[a-z][-.]|sk-|[rs]k_test_|whsec_|hf_|gsk_"
    r"|npm_|pypi-|dckr_pat_|do[por]_v1_|shp(?:at|ss)_|AIza|GOCSPX-|ya29\.|pat-[a-z]{2}\d-)"
    r"(?=[a-z_-]{0,20}[A-Z0-9]|[a-z]{20})[\w-]{20}"
    r"|(?<!\d)\d{8,10}:AA[\w-]{33}"  # Telegram
    r"|discord(?:app)?\.com/api/(?:v\d\d?/)?webhooks/\d{15,22}/[\w-]{20}"
    r"|https://hooks\.slack\.com/(?:triggers|workflows|actions|commands)/[\w/]{20,200}",
    re.ASCII,
)
_LONG_WORD = re.compile(r"[\w.:/+=-]{20,}", re.ASCII)
_REST_OF_TOKEN = re.compile(r"[\w-]*(?:\.[\w-]+)*", re.ASCII)
# Some of the library's patterns take quadratic time, so they see only this much of a word at once.
_WINDOW = 1024

_PRIVATE_KEY = re.compile(
    r"(?:BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY|Private-Lines:)(?P<body>.*?)(?P<end>-- ?END |\Z)",
    re.DOTALL,
)
_BASE64 = re.compile(r"[A-Za-z0-9+/=]{20,}")


def provider_tokens(text: str) -> Iterator[Span]:
    """Tokens in a provider's format, to their very end: many have outgrown their pattern."""
    for word in _LONG_WORD.finditer(text):
        done = 0
        for match in _format_matches(word[0]):
            if match.end() > done:
                done = end_of(_REST_OF_TOKEN, word[0], match.end())
            yield word.start() + match.start(), word.start() + done


def _format_matches(word: str) -> list[re.Match[str]]:
    matches: list[re.Match[str]] = []
    for start in range(0, len(word), _WINDOW // 2):
        for pattern in (*_LIBRARY_FORMATS, _OTHER_FORMATS):
            matches += pattern.finditer(word, start, start + _WINDOW)
    return sorted(matches, key=re.Match.start)


def private_keys(text: str) -> Iterator[Span]:
    """The body of each key. One that was cut short has no last line, and prose may follow it."""
    for block in _PRIVATE_KEY.finditer(text):
        lines = list(_BASE64.finditer(text, *block.span("body")))
        if lines and block["end"]:
            body = text[lines[0].start() : block.end("body")].rstrip("-\r\n ")
            yield lines[0].start(), lines[0].start() + len(body)
        else:
            yield from (line.span() for line in lines)
