"""The engine's speed beside all-MiniLM-L6-v2 embedding the same messages, and where its time goes.

python -m benchmarks.speed CHAT_OR_FOLDER... [--threads N] [--device cuda]

`default` is all that a digest needs: the multilingual encoder, untangling, and reading the items.
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

import torch

from unbraid.core.engine.encoding.encoder import Encoder
from unbraid.core.engine.encoding.minilm import HUB_NAME
from unbraid.core.engine.engine import Engine
from unbraid.core.engine.grouping import conversations
from unbraid.core.engine.linker.network import Linker, PairScorer
from unbraid.core.engine.linker.passes import Passes
from unbraid.core.engine.look.review import SpanReview
from unbraid.core.engine.table import Table
from unbraid.core.items import Reader, find_items
from unbraid.core.message import Message
from unbraid.trainer.corpus import read_labelled

# All but the last are tensor work, which runs on the device. All else runs on the host.
STAGES = {
    "meanings": [(Encoder, "_sums")],
    "features": [
        (Table, "__init__"),
        (Table, "to_cache"),
        (Passes, "__init__"),
        (Passes, "feature_batch"),
    ],
    "first pass": [(PairScorer, "forward")],
    "soft conversations": [(Passes, "shortlist")],
    "second pass": [(Linker, "rerank")],
    "second look": [(Engine, "review"), (SpanReview, "judge")],
}


def one_channel(path: Path, most: int) -> list[Message]:
    """The spoken messages of some chats, laid end to end."""
    messages: list[Message] = []
    for chat in read_labelled(path):
        spoken = chat.spoken().messages[: most - len(messages)]
        if spoken:
            shift = (
                messages[-1].time + timedelta(hours=1) - spoken[0].time if messages else timedelta()
            )
            numbered = enumerate(spoken, len(messages))
            messages += [
                replace(each, id=f"{at:09}", time=each.time + shift) for at, each in numbered
            ]
    return messages


def clock() -> float:
    """On one core it is CPU time, which other programs do not disturb."""
    is_one_core = torch.get_num_threads() == 1 and not torch.cuda.is_initialized()
    return time.process_time() if is_one_core else time.perf_counter()


def seconds(work: Callable[[], object]) -> float:
    started = clock()
    work()
    return clock() - started


def default(device: str) -> Callable[[Sequence[Message]], None]:
    """Untangling and reading. Within a round each text is encoded once, as the API has it."""
    engine = Engine.load(encoder="multilingual", device=device)
    if engine.fallback:
        raise SystemExit(engine.fallback)
    reader = Reader.load(None, engine.multilingual)

    def read(messages: Sequence[Message]) -> None:
        engine.multilingual.remember_texts()
        find_items(conversations(messages, engine.untangle(messages)), reader)

    return read


def baseline(device: torch.device) -> Callable[[Sequence[Message]], None]:
    """The model as sentence-transformers runs it.

    That is 256 tokens at most, batches of 32 sorted by length, and mean pooling.
    """
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = (
        AutoTokenizer.from_pretrained(HUB_NAME),
        AutoModel.from_pretrained(HUB_NAME).to(device).eval(),
    )

    @torch.inference_mode()
    def embed(messages: Sequence[Message]) -> None:
        texts = sorted((each.text for each in messages), key=len)
        for at in range(0, len(texts), 32):
            batch = tokenizer(
                texts[at : at + 32],
                padding=True,
                truncation=True,
                max_length=256,
                return_tensors="pt",
            )
            mask = batch.to(device)["attention_mask"][..., None]
            ((model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)).cpu()

    return embed


def stage_shares(engine: Engine, messages: Sequence[Message]) -> dict[str, float]:
    spent: Counter[str] = Counter()

    def timed(stage: str, function: Callable[..., object]) -> Callable[..., object]:
        def run(*arguments: object) -> object:
            started, before = clock(), spent.total()
            result = function(*arguments)
            if engine.device.type == "cuda":
                torch.cuda.synchronize()
            spent[stage] += clock() - started - (spent.total() - before)
            return result

        return run

    with ExitStack() as stack:
        for stage, places in STAGES.items():
            for owner, name in places:
                stack.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        total = seconds(lambda: engine.untangle(messages))
    return {stage: spent[stage] / total for stage in STAGES} | {"host": 1 - spent.total() / total}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("chats", nargs="+", type=Path)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--messages", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    static = Engine.load(encoder="static", device=options.device)
    systems = {
        "baseline": baseline(static.device),
        "default": default(options.device),
        "static": static.untangle,
    }

    for path in options.chats:
        messages = one_channel(path, options.messages)
        best = dict.fromkeys(systems, float("inf"))
        for _ in range(options.rounds):
            for name, system in systems.items():
                best[name] = min(
                    best[name], seconds(lambda system=system, messages=messages: system(messages))
                )
        print(
            f"{path.name}: {len(messages):,} messages, {options.threads} threads, "
            f"best of {options.rounds}"
        )
        for name, took in best.items():
            print(
                f"  {name:<9}{len(messages) / took:>8,.0f} messages a "
                f"second{best['baseline'] / took:>7.2f} times"
            )
        shares = stage_shares(static, messages)
        print("  static:", ", ".join(f"{stage} {share:.0%}" for stage, share in shares.items()))
        host = best["static"] * (shares["host"] + shares["second look"])
        print(f"  the host's part is 1/{best['baseline'] / host:.0f} of the baseline")
        if options.device != "cpu":
            pairs = zip(
                static.untangle(messages),
                Engine.load(device="cpu").untangle(messages),
                strict=True,
            )
            print(
                "  placed otherwise than on the CPU: "
                f"{sum(a.conversation != b.conversation for a, b in pairs)}"
            )


if __name__ == "__main__":
    main()
