"""A transformer's vectors of training chats, kept with the checkpoints as they are slow to make."""

from collections.abc import Sequence

import torch
from torch import Tensor

from unbraid.core.engine.encoding.encoder import Encoder, bodies
from unbraid.core.engine.weights import fingerprint_of, read_weights, write_weights
from unbraid.core.message import Message
from unbraid.trainer.data import Family
from unbraid.trainer.run import Run


def sentence_vectors(messages: Sequence[Message], encoder: Encoder, run: Run) -> Tensor:
    """`[messages, dim]`, from an encoder that is not `static`."""
    transformer = encoder.multilingual or encoder.minilm
    texts = [each.titled_text for each in messages] if encoder.multilingual else bodies(messages)
    path = None
    if run.checkpoints and transformer:
        identity = fingerprint_of(f"{texts} {transformer.fingerprint}")
        path = run.checkpoints / "meanings" / f"{identity}.safetensors"
    if path and path.is_file():
        return read_weights(path)[0]["meanings"].float()
    meanings = torch.from_numpy(encoder.vectors_of(texts)).half()
    if path:
        write_weights(path, {"meanings": meanings}, {})
    return meanings.float()


def encode_family(family: Family, encoder: Encoder, run: Run) -> list[list[bytes]]:
    """Each chat's encodings. A variation's messages keep their originals' vectors from MiniLM."""
    if not encoder.minilm:
        return [encoder.encode(chat.messages) for chat in family.chats]
    vectors = sentence_vectors(family.original.messages, encoder, run)
    return [
        encoder.encode(chat.messages, vectors[family.originals_of(chat)]) for chat in family.chats
    ]
