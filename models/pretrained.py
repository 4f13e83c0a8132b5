"""A pretrained model from a hub or a folder, cut down to our vocabulary of bytes."""

import torch
from torch import nn
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.convert_slow_tokenizer import bytes_to_unicode

from reanalogy.data.vocabulary import BEGIN, CONTEXT, END, SIZE
from reanalogy.errors import UserError
from reanalogy.models.architectures import TOKENS
from reanalogy.models.backbones import backbone_from, plain_config


def pretrained_backbone(name: str) -> nn.Module:
    """Load a model with every weight but the embeddings of tokens longer than a byte."""
    try:
        vocabulary = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model = AutoModelForCausalLM.from_pretrained(
            name, dtype=torch.float32, trust_remote_code=False, weights_only=True
        )
    except Exception as error:  # each file format and the hub have errors of their own
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise UserError(
            f"Can't load {name}: {reason}\nSet init_from to shipped, a run, a checkpoint, an "
            "export, or the folder or hub name of a causal model that needs no code of its own."
        ) from None
    if getattr(model.config, "max_position_embeddings", CONTEXT) < CONTEXT:
        raise UserError(f"{name} has a context of under {CONTEXT:,} tokens. Choose another model.")
    rows = _byte_tokens(name, vocabulary.get_vocab(), vocabulary.bos_token_id)
    tables = (model.get_input_embeddings(), model.get_output_embeddings())
    by_token = {weight.data_ptr() for table in tables for weight in table.parameters()}
    weights = model.state_dict().items()
    backbone = backbone_from(plain_config(model) | TOKENS | {"pad_token_id": None})
    backbone.load_state_dict({k: v[rows] if v.data_ptr() in by_token else v for k, v in weights})
    return backbone


def _byte_tokens(name: str, vocabulary: dict[str, int], begin: int | None) -> list[int]:
    """Return the model's token for each of ours, in a byte-level BPE or SentencePiece."""
    spellings = bytes_to_unicode()
    if "<0x41>" in vocabulary:
        # It falls back only where a character has no token, so those are the ones that it trained.
        own = {byte: chr(byte).replace(" ", "▁") for byte in range(128)}
        spellings = {byte: f"<0x{byte:02X}>" for byte in range(SIZE)}
        spellings |= {byte: text for byte, text in own.items() if text in vocabulary}
    if any(spellings[byte] not in vocabulary for byte in b"\n" + bytes(range(32, 127))):
        raise UserError(f"{name} has no token for each byte. Choose a model with a byte-level BPE.")
    newline = vocabulary[spellings[ord("\n")]]
    # Facts start out as the lines of a document. Some models lack a few control bytes.
    rows = [vocabulary.get(spellings[byte], newline) for byte in range(SIZE)]
    rows[BEGIN], rows[END] = newline if begin is None else begin, newline
    return rows
