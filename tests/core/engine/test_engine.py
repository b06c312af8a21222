import random
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest
import torch

from tests.made_up import say, tangle
from unbraid.core.engine import engine as engine_module
from unbraid.core.engine.engine import Engine
from unbraid.core.engine.folders import SHIPPED
from unbraid.core.engine.ranking import CONTEXT_AFTER, CONTEXT_BEFORE, ChannelCache, Span
from unbraid.core.engine.weights import read_weights, write_weights
from unbraid.core.errors import UnbraidError


def span_of(engine, messages):
    return Span([each.id for each in messages], engine.encode(messages), 0, len(messages))


def rank_all(engine, messages):
    return engine.rank([span_of(engine, messages)])[0]


def one_in_context(messages, encodings, at, cache):
    own = slice(max(0, at - CONTEXT_BEFORE), at + 1)
    ids = [each.id for each in messages[own]]
    return Span(ids, encodings[own], len(ids) - 1, len(ids), cache)


def assert_alike(found, expected):
    """Equal but for rounding, which differs between batch shapes."""
    assert len(found) == len(expected)
    for one, other in zip(found, expected, strict=True):
        assert one.opens == pytest.approx(other.opens, abs=2e-3)
        mine, theirs = dict(one.parents), dict(other.parents)
        assert all(abs(mine.get(key, 0) - theirs.get(key, 0)) < 2e-3 for key in mine | theirs)


@pytest.fixture(scope="module")
def long_chat(engine):
    rng = random.Random(1)
    messages = [
        replace(
            m,
            **{rng.choice(["reply_to", "thread"]): str(max(0, at - rng.choice([1, 5, 300, 700])))},
        )
        if rng.random() < 0.05
        else m
        for at, m in enumerate(tangle(1300)[0])
    ]
    return messages, engine.encode(messages), rank_all(engine, messages)


def test_most_parents_of_a_made_up_chat_are_found(engine):
    messages, parents = tangle(300, seed=4)
    right = [(each.parent or each.id) == parents[each.id] for each in engine.untangle(messages)]
    assert sum(right) > 0.8 * len(right)


def test_a_ranking_depends_on_its_context_alone(engine, long_chat):
    messages, encodings, expected = long_chat
    starts = random.Random(0).sample(range(len(messages)), 30)
    spans = [one_in_context(messages, encodings, start, ChannelCache()) for start in starts]
    assert_alike([found for (found,) in engine.rank(spans)], [expected[start] for start in starts])


def test_live_channels_share_passes_and_each_works_out_only_its_new_message(
    engine, long_chat, monkeypatch
):
    messages, encodings, expected = long_chat
    caches, decode, decoded = {0: ChannelCache(), 490: ChannelCache()}, engine.encoder.decode, []
    monkeypatch.setattr(
        engine.encoder, "decode", lambda new: decoded.append(len(new)) or decode(new)
    )
    for step in range(60):
        spans = [one_in_context(messages, encodings, at + step, caches[at]) for at in caches]
        found = [ranking for (ranking,) in engine.rank(spans)]
        assert_alike(found, [expected[at + step] for at in caches])
    assert decoded[1:] == [2] * 59


@pytest.mark.parametrize("gone", [0, 60, 500, 599])
def test_a_cache_from_before_a_deletion_changes_no_result(engine, long_chat, gone):
    messages, encodings, _ = long_chat
    cache = ChannelCache()
    engine.rank([one_in_context(messages, encodings, 599, cache)])
    left = [each[:gone] + each[gone + 1 : 601] for each in (messages, encodings)]
    cached, afresh = (
        engine.rank([one_in_context(*left, 599, each)]) for each in (cache, ChannelCache())
    )
    assert_alike(cached[0], afresh[0])


def test_rankings_that_are_asked_for_again_come_from_the_cache(engine, long_chat, monkeypatch):
    messages, encodings, expected = long_chat
    ids, cache = [each.id for each in messages], ChannelCache()
    engine.rank([Span(ids, encodings, 600, 700, cache)])
    decode, decoded = engine.encoder.decode, []
    monkeypatch.setattr(
        engine.encoder, "decode", lambda new: decoded.append(len(new)) or decode(new)
    )
    (found,) = engine.rank([Span(ids, encodings, 700 - 2 * CONTEXT_AFTER, 705, cache)])
    assert_alike(found, expected[700 - 2 * CONTEXT_AFTER : 705])
    assert decoded == [5]


def test_a_deletion_changes_nothing_outside_the_stale_range(engine, long_chat):
    messages, _, before = long_chat
    after = rank_all(engine, messages[:400] + messages[401:])
    stale = range(400, 400 + CONTEXT_BEFORE + 1)
    assert_alike(after[: stale.start], before[: stale.start])
    assert_alike(after[stale.stop :], before[stale.stop + 1 :])


def test_ids_names_of_accounts_and_the_date_do_not_matter(engine):
    messages, _ = tangle(200)
    moved = [
        replace(
            m,
            id=f"x{m.id}",
            time=m.time + timedelta(days=900, seconds=17),
            author=f"U{m.author}",
            author_name=m.author,
        )
        for m in messages
    ]
    assert [f"x{each.conversation}" for each in engine.untangle(messages)] == [
        each.conversation for each in engine.untangle(moved)
    ]


def test_a_conversation_resumes_hours_later_past_the_recent_messages(engine):
    question = say(
        "q",
        -60,
        "quillon",
        "does anyone know why my espresso machine leaks from the portafilter gasket?",
    )
    between, _ = tangle(150)
    answer = say(
        "a",
        6 * 3600,
        "marrow",
        "quillon: replace the portafilter gasket, espresso machines wear them out",
    )
    assert engine.untangle([question, *between, answer])[-1].parent == "q"


def test_conversations_without_spaces_are_told_apart(engine):
    chat = [
        say(0, 0, "あおい", "プリンターの紙詰まりが直りません。どうすればいいですか？"),
        say(1, 900, "れん", "データベースのインデックスが遅いのですが、原因は何でしょうか？"),
        say(2, 1500, "ゆい", "プリンターの紙詰まりは背面のカバーを開けると直ります。"),
        say(3, 2100, "そら", "データベースのインデックスを作り直すと速くなります。"),
    ]
    assert [each.candidates[0] for each in engine.untangle(chat)[2:]] == ["0", "1"]


@pytest.mark.parametrize("method", ["fused", "bicl", "lds"])
@pytest.mark.parametrize("count", [0, 1, 2, 33, 120])
def test_odd_messages_each_get_a_sound_placement(engine, method, count):
    rng = random.Random(count)
    texts = [
        "",
        " ",
        "\ud800",
        "[PAD]",
        "x" * 50_000,
        "😀" * 300,
        "@",
        "a: b",
        "مرحبا؟",
        "\x00",
        "same",
        "same",
    ]
    messages = [
        say(
            at,
            at * rng.choice([0, 1, 10**7]),
            rng.choice(["", "a", "\udc00", "b c"]),
            rng.choice(texts),
            system=at == 5,
        )
        for at in range(count)
    ]
    placements = Engine.load(method=method, device="cpu").untangle(messages)
    assert [each.id for each in placements] == [each.id for each in messages]
    for at, each in enumerate(placements):
        assert 0 <= each.confidence <= 1
        assert all(int(earlier) < at for earlier in each.candidates)
        assert each.conversation == (
            each.id if each.parent is None else placements[int(each.parent)].conversation
        )


def test_native_replies_and_threads_overrule_the_model(engine):
    messages, _ = tangle(120)
    messages[100] = replace(messages[100], reply_to="3")
    messages[110] = replace(messages[110], thread="7")
    placements = engine.untangle(messages)
    assert (placements[100].parent, placements[100].conversation) == (
        "3",
        placements[3].conversation,
    )
    assert (placements[110].parent, placements[110].conversation) == (
        "7",
        placements[7].conversation,
    )
    assert all("110" not in each.candidates for each in placements)


def test_the_batch_is_halved_when_the_device_runs_out_of_memory(engine, monkeypatch):
    chats = [tangle(40, seed)[0] for seed in range(5)]

    def spans():
        return [span_of(engine, each) for each in chats]

    expected, sizes, real = engine.rank(spans()), [], engine_module.prepare

    def small_device(encoder, runs):
        sizes.append(len(runs))
        if len(runs) > most:
            raise torch.OutOfMemoryError
        return real(encoder, runs)

    monkeypatch.setattr(engine_module, "prepare", small_device)
    most = 2
    for found, wanted in zip(engine.rank(spans()), expected, strict=True):
        assert_alike(found, wanted)
    assert sizes == [5, 2, 3, 1, 2]
    most = 0
    with pytest.raises(UnbraidError, match="no memory left"):
        engine.rank(spans())


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_groups_as_the_cpu_does(engine):
    messages, _ = tangle(2000)
    on_gpu = Engine.load(device="cuda").untangle(messages)
    same = [
        one.parent == other.parent
        for one, other in zip(on_gpu, engine.untangle(messages), strict=True)
    ]
    assert sum(same) > 0.995 * len(same)


def test_a_saved_engine_loads_the_same(engine, tmp_path):
    engine.save(tmp_path)
    messages, _ = tangle(60)
    assert Engine.load(model=tmp_path, device="cpu").untangle(messages) == engine.untangle(messages)


def test_a_model_file_can_scale_the_odds_of_opening(engine, tmp_path):
    engine.save(tmp_path)
    tensors, settings = read_weights(path := tmp_path / "linker-static.safetensors")
    write_weights(path, tensors, settings | {"opening_odds": settings["opening_odds"] / 2})
    halved, messages = Engine.load(model=tmp_path), tangle(100)[0]
    expected = [each.opens / (2 - each.opens) for each in rank_all(engine, messages)]
    assert [each.opens for each in rank_all(halved, messages)] == pytest.approx(expected, abs=1e-3)
    assert halved.fingerprint != engine.fingerprint


def test_the_fingerprint_follows_the_weights(engine, tmp_path):
    shutil.copytree(SHIPPED, tmp_path, dirs_exist_ok=True)
    assert Engine.load(model=tmp_path).fingerprint == engine.fingerprint
    tensors, settings = read_weights(tmp_path / "linker-static.safetensors")
    tensors["pair_scorer.link.bias"] = tensors["pair_scorer.link.bias"] + 1
    write_weights(tmp_path / "linker-static.safetensors", tensors, settings)
    assert Engine.load(model=tmp_path).fingerprint != engine.fingerprint


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"encoder": "bert"}, "Use multilingual or static or minilm"),
        ({"method": "magic"}, "Use fused or bicl or lds"),
        ({"device": "tpu"}, "Use auto or cpu or cuda"),
        ({"model": "nowhere"}, "no such model file"),
    ],
)
def test_a_wrong_option_names_the_way_out(options, complaint):
    with pytest.raises(UnbraidError, match=complaint):
        Engine.load(**options)
