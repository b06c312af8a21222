"""From what people type after `/untangle` to a command and its values."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from unbraid.bot.commands.declarations import Argument, Command, ParsingContext
from unbraid.bot.commands.errors import BadArgumentError, DeclinedError
from unbraid.bot.commands.periods import parse_period, resembles_period, starts_a_period
from unbraid.bot.contract.query import ID
from unbraid.bot.contract.times import NEVER
from unbraid.bot.contract.view import Code, Inline, Quote, line
from unbraid.core.items.parsing import parse
from unbraid.core.message import Message

CHANNEL = re.compile(rf"<#({ID})(?:\|[^<>]{{0,100}})?>")
_DEFAULT_COMMAND = "list"
_SEARCH = "search"
_ANY_TIME = ParsingContext(NEVER, None, retention_days=3650)
# Up to so many words, what is nearly a command may be a slip, and no search.
_LONGEST_SLIP = 4
_SEARCH_HINT = line("To look words up, start with ", Code("/untangle search"), ".")


def split_line(text: str, commands: Mapping[str, Command]) -> tuple[Command, dict[str, str]]:
    """The command that a typed line names, and the text of each argument that it gives.

    Words that are no command are a search.
    """
    words = text.split()
    if not words or _is_period(words):
        words.insert(0, _DEFAULT_COMMAND)
    elif _is_search(words, commands):
        words.insert(0, _SEARCH)
    two_words = " ".join(words[:2]).lower()
    first_word = words[0].lower()
    command = commands.get(two_words) or commands.get(first_word)
    if command is None:
        raise _unknown(two_words, first_word, commands)
    rest = " ".join(words[len(command.name.split()) :])
    return command, _split_arguments(command, rest)


def is_command(text: str, commands: Mapping[str, Command]) -> bool:
    """Whether words to the bot are a command or a question to look up, and not a remark."""
    words = text.lower().split()
    if not words:
        return False
    is_named = any(name.split()[0] == words[0] for name in commands)
    parsed = parse(Message("", NEVER, "", text), {})
    return is_named or _is_period(words) or (parsed.asks and bool(parsed.terms))


def _is_period(words: Sequence[str]) -> bool:
    if not starts_a_period(words[0]):
        return False
    try:
        parse_period(" ".join(words), _ANY_TIME)
    except BadArgumentError:
        return resembles_period(words)
    return True


def _is_search(words: Sequence[str], commands: Mapping[str, Command]) -> bool:
    """A question is one, even if it starts with the name of a command."""
    first_word = words[0].lower()
    if first_word == _SEARCH:
        return False
    if len(words) > 2 and words[-1].endswith(("?", "？")):
        return True
    first_words = {name.split()[0] for name in commands}
    if first_word in first_words:
        return False
    close = get_close_matches(first_word, first_words, 1, 0.8)
    if not close or len(words) > _LONGEST_SLIP:
        return True
    return len(words) > 1 and not _is_understood(" ".join([*close, *words[1:]]), commands)


def _is_understood(text: str, commands: Mapping[str, Command]) -> bool:
    """So "remnd 4h" is a slip, and "link expired" is none."""
    try:
        parse_values(*split_line(text, commands), _ANY_TIME)
    except DeclinedError:
        return False
    return True


def _split_arguments(command: Command, text: str) -> dict[str, str]:
    """Channels may stand anywhere in the line. The other arguments come in order."""
    given = {}
    for argument in command.arguments:
        if not argument.is_channel:
            continue
        if found := CHANNEL.search(text):
            given[argument.name] = found[1]
            before = re.sub(r"\b(?:to|in|for|of) $", "", text[: found.start()])
            text = f"{before.strip()} {text[found.end() :].strip()}".strip()
        elif any(word.startswith("#") for word in text.split()):
            raise _mistake(command, "Pick the channel from the list that opens as you type #.")

    for argument in command.arguments:
        is_left_out = argument.choices and not argument.required and _lacks(argument, text)
        if text and not argument.is_channel and not is_left_out:
            found = re.match(argument.pattern, text, re.IGNORECASE)
            given[argument.name] = found[0] if found else text.split()[0]
            text = text.removeprefix(given[argument.name]).strip()
    if text:
        hints = [command.help, _SEARCH_HINT]
        raise DeclinedError("That is more than this command takes.", hints=hints)
    return given


def _lacks(argument: Argument, text: str) -> bool:
    return text.lower().partition(" ")[0] not in argument.choices


def parse_values(
    command: Command, given: Mapping[str, str], context: ParsingContext
) -> dict[str, object]:
    """The handler's keyword arguments, from the text that was given for each."""
    values = {}
    for argument in command.arguments:
        text = " ".join(given.get(argument.name, "").split())
        if not text:
            if argument.required:
                raise _mistake(command, f"Missing: {argument.name}. {argument.description}.")
            continue
        if argument.choices and text.lower() not in argument.choices:
            raise _mistake(command, f"Choose {' or '.join(argument.choices)}.")
        try:
            values[argument.name] = argument.parse(text, context)
        except BadArgumentError as error:
            raise _mistake(command, *error.reason) from None
    return values


def _mistake(command: Command, *reason: Inline | str) -> DeclinedError:
    return DeclinedError(*reason, hints=[command.help])


def _unknown(two_words: str, first_word: str, commands: Mapping[str, Command]) -> DeclinedError:
    two_words, first_word = two_words[:40], first_word[:40]
    same_group = [name for name in commands if name.split()[0] == first_word]
    close = (
        get_close_matches(two_words, same_group, 2, 0.8)
        or same_group
        or get_close_matches(two_words, commands, 2, 0.7)
        or get_close_matches(first_word, commands, 2, 0.6)
        or [_DEFAULT_COMMAND, "help"]
    )
    hints = [commands[name].help for name in close]
    return DeclinedError("There is no command “", Quote(two_words), "”. Did you mean:", hints=hints)
