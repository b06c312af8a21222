import random
from dataclasses import replace

import numpy as np
import pytest

from tests.made_up import SUBJECTS, say, tangle
from unbraid.core.engine.grouping import place_span
from unbraid.core.engine.linker.lookback import LOOKBACK
from unbraid.core.engine.look.clues import PROBABILITY
from unbraid.core.engine.look.model import Judge, Look
from unbraid.core.engine.look.review import SpanReview
from unbraid.core.engine.look.scene import Scene
from unbraid.core.engine.ranking import CONTEXT_AFTER, Ranking, Span, Verdict
from unbraid.core.errors import UnbraidError


def ranked(engine, messages):
    span = Span([each.id for each in messages], engine.encode(messages), 0, len(messages))
    return span, engine.rank([span])[0]


def test_a_piece_holds_the_first_messages_that_likely_descend_from_it(engine):
    span, rankings = ranked(engine, tangle(90)[0])
    head = engine.look.judges["static"].head
    scene = Scene(engine.encoder.gists(span.encodings), "static", head, rankings)
    sizes = []
    for first in range(90):
        descent = {first: 1.0}
        for at in range(first + 1, min(90, first + CONTEXT_AFTER + 1)):
            answers = rankings[at].clues.ties[PROBABILITY]
            descent[at] = sum(answers[parent - at] * descent[parent] for parent in range(first, at))
        expected = [LOOKBACK + at for at, chance in descent.items() if chance > 0.5][:12]
        assert scene.piece(LOOKBACK + first).rows == expected
        sizes.append(len(expected))
    assert min(sizes) == 1 < 5 < max(sizes)


def test_a_placement_is_final_once_the_look_has_read_all_that_it_may(engine):
    messages, _ = tangle(150, seed=2)
    final, early = engine.untangle(messages), engine.untangle(messages[:100])
    for one, other in zip(early[: 100 - CONTEXT_AFTER], final, strict=False):
        assert (one.conversation, one.parent) == (other.conversation, other.parent)
        assert one.confidence == pytest.approx(other.confidence, abs=0.011)


def test_the_prototypes_give_a_piece_to_the_conversation_on_its_subject(engine):
    """The linker is made to know nothing, and no word, name or person is shared."""
    right = 0
    for seed in range(12):
        chance = random.Random(seed)
        subjects = [each.split() for each in chance.sample(SUBJECTS, 3)]
        messages = []
        for at in range(9):
            words = " and the ".join(chance.sample(subjects[at % 3][:3], 2))
            parent = str(at - 3) if at >= 3 else None
            messages.append(say(at, 600 * at, f"p{at}", f"about the {words}", reply_to=parent))
        late = subjects[seed % 3][3:]
        messages.append(say(9, 9000, "late", "you should check the " + " and the ".join(late)))
        span, rankings = ranked(engine, messages)
        rankings[9].clues.ties[PROBABILITY, -9:] = 1 / 9
        review = engine.review(span, [*rankings[:9], replace(rankings[9], opens=0)], {})
        for at in range(9):
            review.note(at, str(at % 3))
        right += review.judge(9).last == str(6 + seed % 3)
    assert right >= 9


def test_an_encoder_gets_its_own_judge_and_else_the_static_one(engine):
    span, rankings = ranked(engine, tangle(60)[0])
    gists = engine.encoder.gists(span.encodings)
    both = replace(gists, vectors={**gists.vectors, "minilm": gists.vectors["static"][::-1]})

    def placed(gists, *encoders):
        look = Look(dict.fromkeys(encoders, engine.look.judges["static"]), "")
        review = SpanReview(look, span, gists, rankings, {})
        return place_span(span, tangle(60)[0], rankings, review, {})

    assert placed(both, "static") == placed(gists, "static")
    assert placed(both, "static", "minilm") != placed(gists, "static")


def test_a_judge_is_not_used_on_vectors_that_it_was_not_trained_on(engine):
    look = engine.look
    assert look.suited_to(look.vocabulary, look.tuned).judges.keys() == {"static", "multilingual"}
    assert look.suited_to(look.vocabulary, "retuned").judges.keys() == {"static"}
    assert look.suited_to("distilled again", look.tuned).judges.keys() == {"multilingual"}
    assert look.suited_to("distilled again", "") is None


class Insistent:
    """A look that sends whatever it is asked about to the first message."""

    sure = 0.97

    def note(self, at, conversation):
        pass

    def judge(self, at):
        return Verdict("0", 0.8) if at else None


def test_only_a_doubtful_message_is_moved_and_its_replies_follow():
    messages = [say(at, at, "ana", "") for at in range(7)]
    messages[3] = replace(messages[3], reply_to="1")
    messages[4] = replace(messages[4], thread="1")
    doubtful, follows = Ranking(0.6, (("1", 0.4),)), Ranking(0.0, (("2", 1.0),))
    rankings = [Ranking(1.0, ()), Ranking(1.0, ()), *[doubtful] * 4, follows]
    span = Span([each.id for each in messages], (), 0, 7)
    placed = place_span(span, messages, rankings, Insistent(), {}, pins={"5": "~mine"})
    conversations = [each.placement.conversation for each in placed]
    assert conversations == ["0", "1", "0", "1", "1", "~mine", "0"]
    moved = placed[2].placement
    assert (moved.parent, moved.confidence, moved.candidates) == ("0", 0.8, ("0", "1"))


def test_a_message_outside_a_thread_is_never_given_a_parent_inside_it(engine):
    messages, parents = tangle(200, seed=5)
    opener = {}
    for at, message in enumerate(messages):
        opener[message.id] = opener.get(parents[message.id], message.id)
        if at % 2 and opener[message.id] != message.id:
            messages[at] = replace(message, thread=opener[message.id])
    inside = {each.id for each in messages if each.in_thread}
    outside = [each for each in engine.untangle(messages) if each.id not in inside]
    assert inside.isdisjoint(each.parent for each in outside)


def test_a_look_is_saved_whole_and_another_file_is_refused(engine, tmp_path):
    engine.look.save(path := tmp_path / "look.safetensors")
    assert Look.load(path).fingerprint == engine.look.fingerprint
    head, scorer = engine.look.judges["static"]
    changed = Judge(head, {**scorer, "score": np.zeros_like(scorer["score"])})
    other = replace(engine.look, judges={**engine.look.judges, "static": changed})
    assert other.fingerprint != engine.look.fingerprint
    engine.linker.save(path)
    with pytest.raises(UnbraidError, match="not a second look's"):
        Look.load(path)
