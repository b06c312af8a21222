"""Finds the package's regular expressions, and texts on which each might backtrack."""

import ast
import builtins
import gc
import importlib
import pkgutil
import re
import signal
import time
from collections import ChainMap, defaultdict
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from re import _compiler, _parser

import unbraid

# For each function of `re`, the position of its `flags` argument.
FLAGS_AT = {"compile": 1, "match": 2, "fullmatch": 2, "search": 2, "findall": 2, "finditer": 2}
FLAGS_AT |= {"split": 3, "sub": 4, "subn": 4}
SHORT, LONG = 4000, 16_000
COMMON_CHARACTERS = " a0\n.-A_:/<[(`*@あ"


@dataclass(frozen=True)
class Use:
    """A pattern, and the method through which the package applies it."""

    place: str
    pattern: re.Pattern
    method: str

    def run(self, text):
        data = text.encode() if isinstance(self.pattern.pattern, bytes) else text
        scans_once = self.method in ("match", "fullmatch", "search")
        getattr(self.pattern, self.method if scans_once else "findall")(data)


def find_uses():
    """Every use of a pattern, and the places of the calls whose pattern could not be found."""
    names = [module.name for module in pkgutil.walk_packages(unbraid.__path__, "unbraid.")]
    modules = [importlib.import_module(name) for name in names if "__main__" not in name]
    trees = {module: ast.parse(Path(module.__file__).read_text("utf-8")) for module in modules}
    calls = {module: _method_calls(tree) for module, tree in trees.items()}

    # A pattern in a table or a local variable is applied by some call in its module.
    unnamed = {module: calls[module]["any local"] or {"findall"} for module in modules}

    records, holders, methods = [], {}, defaultdict(set)
    for module, tree in trees.items():
        for name, value in _held_values(module, tree):
            if isinstance(value, re.Pattern):
                holders.setdefault(value, (module, name))
                methods[value] |= calls[module][name]
            else:
                records.append(value)

    uses, unknown = [], []
    for pattern, (module, name) in holders.items():
        for method in methods[pattern] or unnamed[module]:
            uses.append(Use(f"{module.__name__}.{name}", pattern, method))
    for module, tree in trees.items():
        for call, function in _re_calls(tree):
            compiles = call.func.attr == "compile"
            if compiles and (function is None or _is_cached(vars(module).get(function))):
                continue  # found above
            place = f"{module.__name__}:{call.lineno}"
            patterns = _patterns_of(call, module, records)
            if not patterns:
                unknown.append(place)
            for method in unnamed[module] if compiles else [call.func.attr]:
                uses += [Use(place, pattern, method) for pattern in patterns]
    return uses, unknown


def _method_calls(tree):
    """For each name, the methods of a pattern that are called on it."""
    calls = defaultdict(set)
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr in FLAGS_AT:
            receiver = ast.unparse(node.value)
            calls[receiver].add(node.attr)
            if receiver != "re" and not receiver.isupper() and node.attr != "split":
                calls["any local"].add(node.attr)
    return calls


def _re_calls(node, function=None):
    """Each call of `re`, with the name of the outermost function that it stands in."""
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        function = function or node.name
    callee = node.func if isinstance(node, ast.Call) else None
    if getattr(callee, "attr", None) in FLAGS_AT and ast.unparse(callee.value) == "re":
        yield node, function
    for child in ast.iter_child_nodes(node):
        yield from _re_calls(child, function)


def _patterns_of(call, module, records):
    """The patterns that a call may be given.

    A local variable in an f-string is taken to be a plain word, and `variable.field` to be that
    field of any record that the package holds.
    """
    flags = call.args[FLAGS_AT[call.func.attr] :]
    flags += [keyword.value for keyword in call.keywords if keyword.arg == "flags"]
    source, names = call.args[0], vars(module)
    flags = [eval(ast.unparse(node), {}, names) for node in flags]
    if isinstance(source, ast.Attribute):
        fields = [getattr(record, source.attr, None) for record in records]
        return {re.compile(field, *flags) for field in fields if isinstance(field, str)}
    if isinstance(source, ast.JoinedStr):
        names = ChainMap(names, vars(builtins), defaultdict(lambda: "word"))
    try:
        return {re.compile(eval(ast.unparse(source), {}, names), *flags)}
    except (NameError, AttributeError, TypeError):
        return set()


def _is_cached(value):
    return hasattr(type(value), "cache_info") and not signature(value).parameters


def _held_values(module, tree):
    """The patterns and records in a module's constants, and in what its cached functions build."""
    for name, value in list(vars(module).items()):
        if name.startswith("__"):
            continue
        if _is_cached(value) and re.search(r"\bre\.compile", ast.unparse(tree)):
            value = value()
        for part in _reachable(value, set()):
            yield name, part


def _reachable(value, seen):
    if id(value) in seen:
        return
    seen.add(id(value))
    is_ours = type(value).__module__.startswith("unbraid")
    if is_ours or isinstance(value, re.Pattern):
        yield value
    if is_ours or isinstance(value, dict | list | tuple | set | frozenset):
        for part in gc.get_referents(value):
            yield from _reachable(part, seen)


def hostile_texts(pattern):
    """Pairs of a start and a unit to repeat: each leads into one of the pattern's loops."""
    tree = _parser.parse(pattern.pattern, pattern.flags)
    found = {("", character) for character in COMMON_CHARACTERS}
    for start, unit in _loops(tree, ""):
        found |= {(start, unit), ("", start + unit), ("", start), ("a" + start, unit)}
    return sorted((start, unit) for start, unit in found if unit)


def _loops(tree, start):
    for operation, argument in tree:
        if operation.name.endswith("_REPEAT") and argument[1] > 1:
            for unit in _examples(argument[2]):
                yield start, unit
        for branch in _branches(operation, argument):
            yield from _loops(branch, start)
        start += _examples(_parser.SubPattern(tree.state, [(operation, argument)]))[0]


def _branches(operation, argument):
    if operation.name == "BRANCH":
        return argument[1]
    parts = argument if isinstance(argument, tuple) else (argument,)
    return [part for part in parts if isinstance(part, _parser.SubPattern)]


def _examples(tree):
    """A few short texts that a part of a pattern matches, leaving aside its look-arounds."""
    texts = [""]
    for operation, argument in tree:
        if operation.name == "LITERAL":
            options = [chr(argument)]
        elif operation.name in ("IN", "ANY", "NOT_LITERAL"):
            options = _members(operation, argument)
        elif operation.name.startswith("ASSERT"):
            continue
        else:
            options = [text for part in _branches(operation, argument) for text in _examples(part)]
            if operation.name.endswith("_REPEAT"):
                least = argument[0]
                options = [text * least for text in options] + options
        options = list(dict.fromkeys(options)) or [""]
        varied = [text + options[0] for text in texts]
        texts = (varied + [texts[0] + option for option in options[1:]])[:8]
    return texts


def _members(operation, argument):
    """Characters of a class: those that it names itself, and common ones."""
    named = ""
    for kind, value in argument if operation.name == "IN" else ():
        if kind.name in ("LITERAL", "RANGE"):
            named += chr(value if kind.name == "LITERAL" else value[0])
    alone = _compiler.compile(_parser.SubPattern(_parser.State(), [(operation, argument)]))
    return alone.findall(named[:4] + COMMON_CHARACTERS)


def grows_too_fast(run, start, unit):
    """Whether four times the text costs over nine times the CPU time, in each of three tries.

    Linear growth gives four and quadratic sixteen. Times under 2 ms are too short to compare, and
    are far less than any backtracking takes on the longer text.
    """
    for _ in range(3):
        long = _seconds(run, start + unit * (LONG // len(unit)) + "\0!")
        if long == float("inf"):
            return True
        if long < 0.002:
            return False
        if long < 9 * _seconds(run, start + unit * (SHORT // len(unit)) + "\0!"):
            return False
    return True


def _seconds(run, text):
    """CPU time, or infinity for a run that has to be stopped."""

    def stop(*_):
        raise TimeoutError

    previous = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, 2)
    began = time.thread_time()
    try:
        run(text)
        return time.thread_time() - began
    except TimeoutError:
        return float("inf")
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
