"""The second look at one ranked span."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from unbraid.core.engine.encoding.encoder import Gists
from unbraid.core.engine.linker.lookback import LOOKBACK
from unbraid.core.engine.look.clues import Floats
from unbraid.core.engine.look.evidence import UNPLACED, Evidence, weigh, within_reach
from unbraid.core.engine.look.model import Look, score_choices
from unbraid.core.engine.look.scene import Piece, Scene
from unbraid.core.engine.ranking import Ranking, Span, Verdict

SURE = 0.97
_STATIC_SURE = 0.7  # Where encoding costs nothing, the look would take much of the time.


class SpanReview:
    """Gives each doubtful piece to the conversation whose prototype it fits, or leaves it alone.

    `gists` are those of the span's messages, from `LOOKBACK` before its start.
    """

    def __init__(
        self,
        look: Look,
        span: Span,
        gists: Gists,
        rankings: Sequence[Ranking],
        conversation_of: Mapping[str, str],
    ) -> None:
        # One kind only: the static vectors were tuned on the training chats, and get overrated.
        encoder = [name for name in gists.vectors if name in look.judges][-1]
        head, self._scorer = look.judges[encoder]
        self.sure = _STATIC_SURE if encoder == "static" else SURE
        self._opening_odds, self._ids = look.opening_odds, span.ids
        self._scene = Scene(gists, encoder, head, rankings)
        self._to_row = LOOKBACK - span.start
        self._numbers: dict[str | None, int] = {None: UNPLACED}
        context = span.ids[max(0, span.start - LOOKBACK) : span.start]
        numbers = [self._number(conversation_of.get(key)) for key in context]
        self._conversations = np.full(LOOKBACK + len(rankings), UNPLACED)
        self._conversations[self._scene.blanks : LOOKBACK] = numbers

    def note(self, at: int, conversation: str) -> None:
        self._conversations[at + self._to_row] = self._number(conversation)

    def last_read(self, at: int) -> int:
        return self._scene.piece(at + self._to_row).rows[-1] - self._to_row

    def judge(self, at: int) -> Verdict | None:
        row = at + self._to_row
        piece = self._piece(row)
        evidence = weigh(self._scene, piece, self._conversations)
        if evidence is None:
            return None
        chances = self._choose(piece, evidence)
        choice = int(chances.argmax())
        if not choice:
            return Verdict(None, float(chances[choice]))
        reachable = within_reach(self._scene, row, self._conversations)
        steps_back = 1 + (reachable[::-1] == evidence.conversations[choice - 1]).argmax()
        return Verdict(self._ids[at - steps_back], float(chances[choice]))

    def _piece(self, row: int) -> Piece:
        return self._scene.piece(row)

    def _choose(self, piece: Piece, evidence: Evidence) -> Floats:
        """The probability of each choice."""
        change = score_choices(self._scorer, evidence.choices, evidence.piece, evidence.pools)
        logits = evidence.prior + change
        logits[0] += math.log(self._opening_odds)
        odds: Floats = np.exp(logits - logits.max())
        odds /= odds.sum()
        return odds

    def _number(self, conversation: str | None) -> int:
        return self._numbers.setdefault(conversation, len(self._numbers))
