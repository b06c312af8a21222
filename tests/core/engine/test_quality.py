"""The quality gate: the shipped model must untangle a made-up chat whose grouping is known.

Real accuracy is measured in `benchmarks/`. This only catches broken features and wrong weights,
and the tests below the first show that it does. It misses the loss of the distance features alone,
or of the speaker features alone, since on this chat the others make up for them.
"""

import random
from copy import deepcopy

import pytest
import torch

from tests.made_up import say
from unbraid.core.engine.engine import Engine
from unbraid.core.engine.linker import passes
from unbraid.trainer.corpus import LabelledChat, with_linked_conversations
from unbraid.trainer.figures import figures

FLOORS = {"link_f1": 80, "one_to_one": 90}  # the shipped model scores 82.8 and 95.3

SUBJECTS = [
    "printer toner tray cartridge",
    "wifi router antenna signal",
    "postgres index vacuum replica",
    "dough yeast oven flour",
    "bicycle chain brake saddle",
    "invoice refund receipt ledger",
    "camera lens shutter tripod",
    "guitar string tuning amplifier",
    "kernel module bootloader partition",
    "tomato compost seedling greenhouse",
    "flight luggage passport airport",
    "spreadsheet formula column macro",
]
# Who speaks, which earlier line it answers, and what it may say.
SCRIPT = [
    ("asker", 0, ["does anyone know why my {} ignores the {}?", "how do I fix a {} with no {}?"]),
    ("helper", 0, ["which {} is it, and how old is the {}?", "did you check the {} and the {}?"]),
    ("asker", 1, ["the {} is new, but the {} is not", "yes, the {} looks fine, and the {} too"]),
    ("other", 0, ["I had that with my {}, it was a bad {}", "a {} often needs a better {}"]),
    ("helper", 2, ["then reset the {} and try the {} again", "ok, swap the {} before the {}"]),
    ("asker", 4, ["thanks, that worked", "great, the {} works now, thanks"]),
]
HELPERS = ["marisol", "tobias", "yevgenia", "kwame", "priyanka", "oskar", "delphine", "haruto"]


def made_up_chat(conversations=60, seed=0):
    """About three conversations at a time. Helpers take part in several, and often name nobody."""
    chance, lines = random.Random(seed), []
    for number in range(conversations):
        subject = SUBJECTS[number % len(SUBJECTS)].split()
        people = dict(zip(("helper", "other"), chance.sample(HELPERS, 2), strict=True))
        people["asker"] = "".join(chance.choice("bdklmrstvz") + vowel for vowel in "aoi")
        seconds = 70 * number
        for step, (role, parent, forms) in enumerate(SCRIPT):
            seconds += chance.randint(15, 60)
            text = chance.choice(forms).format(*chance.sample(subject, 2))
            if step and chance.random() < 0.4:
                addressee = people[SCRIPT[parent][0]]
                text = f"{addressee}: {chance.choice([text, 'right, I see what you mean'])}"
            lines.append(
                (say(f"{number}.{step}", seconds, people[role], text), f"{number}.{parent}")
            )
    lines.sort(key=lambda line: line[0].time)
    messages = tuple(message for message, _ in lines)
    parents = {message.id: (parent,) for message, parent in lines}
    return with_linked_conversations(LabelledChat("made-up", messages, parents=parents))


CHAT = made_up_chat()


def below_floor(engine):
    found = figures([(CHAT, engine.untangle(CHAT.messages))])
    return {name: found[name] for name, floor in FLOORS.items() if found[name] < floor}


def test_the_shipped_model_passes_the_gate(engine):
    assert below_floor(engine) == {}


@pytest.mark.parametrize(
    "words_in_names",
    [
        pytest.param(("name", "address", "_to_them", "_to_me"), id="mentions"),
        pytest.param(("similar", "standout", "overlap", "rare_terms", "alike"), id="shared words"),
        pytest.param(("conversation_",), id="conversations"),
    ],
)
def test_the_gate_fails_when_a_group_of_features_is_zeroed(engine, monkeypatch, words_in_names):
    stack = passes._stack

    def stack_with_zeros(features, names):
        kept = [not any(word in name for word in words_in_names) for name in names]
        return stack(features, names) * torch.tensor(kept)

    monkeypatch.setattr(passes, "_stack", stack_with_zeros)
    assert below_floor(engine)


@pytest.mark.parametrize("layer", ["pair_scorer.pair", "rerankers.0.pair"])
def test_the_gate_fails_when_weights_belong_to_other_features(engine, layer):
    linker = deepcopy(engine.linker)
    weight = linker.get_submodule(layer).weight
    weight.data = weight.data.roll(1, dims=1)
    assert below_floor(Engine(engine.encoder, engine.bicl, linker, engine.look))
