"""A transformer's vectors of training chats, kept with the checkpoints as they are slow to make."""

from collections.abc import Sequence

import torch
from torch import Tensor

from unbraid.core.engine.encoding.encoder import Encoder
from unbraid.core.engine.weights import fingerprint_of, read_weights, write_weights
from unbraid.core.message import Message
from unbraid.trainer.data import Family
from unbraid.trainer.run import Run


def family_vectors(family: Family, encoder: Encoder, run: Run) -> list[Tensor]:
    """Each chat's `[messages, dim]`. A variation's messages keep their originals' vectors."""
    chats = [family.as_written(chat) for chat in family.chats]
    distinct = {each.titled_text: each for messages in chats for each in messages}
    vectors = _stored_vectors(list(distinct.values()), encoder, run)
    row_of = {text: row for row, text in enumerate(distinct)}
    return [vectors[[row_of[each.titled_text] for each in messages]] for messages in chats]


def encode_family(family: Family, encoder: Encoder, run: Run) -> list[list[bytes]]:
    """Each chat's encodings, by an encoder that is `for_linker`."""
    if not encoder.minilm:
        return [encoder.encode(chat.messages) for chat in family.chats]
    pairs = zip(family.chats, family_vectors(family, encoder, run), strict=True)
    return [encoder.encode(chat.messages, vectors.float()) for chat, vectors in pairs]


def _stored_vectors(messages: Sequence[Message], encoder: Encoder, run: Run) -> Tensor:
    transformer = encoder.multilingual or encoder.minilm
    path = None
    if run.checkpoints and transformer:
        texts = [each.titled_text for each in messages]
        identity = fingerprint_of(f"{texts} {transformer.fingerprint}")
        path = run.checkpoints / "vectors" / f"{identity}.safetensors"
    if path and path.is_file():
        return read_weights(path)[0]["vectors"]
    vectors = torch.tensor(encoder.gists(encoder.encode(messages)).vectors[encoder.name])
    if path:
        write_weights(path, {"vectors": vectors}, {})
    return vectors
