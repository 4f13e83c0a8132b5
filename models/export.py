"""A model as a folder that plain `transformers` loads: safetensors, config and tokenizer."""

import shutil
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors
from transformers import GenerationConfig, PreTrainedTokenizerFast
from transformers.convert_slow_tokenizer import bytes_to_unicode

from reanalogy.data.vocabulary import BEGIN, CONTEXT, END, NOT, PAD, RULE
from reanalogy.models.generation.decoding import UNWRITABLE
from reanalogy.rules import MAX_LENGTH

MARKERS = {PAD: "<|pad|>", BEGIN: "<|begin|>", END: "<|end|>", RULE: "<|rule|>", NOT: "<|not|>"}


def export(backbone: Any, folder: Path) -> None:
    backbone.generation_config = GenerationConfig(
        bos_token_id=BEGIN,
        eos_token_id=END,
        pad_token_id=PAD,
        suppress_tokens=UNWRITABLE,
        max_new_tokens=MAX_LENGTH + 1,
    )
    backbone.save_pretrained(folder)
    for weights in folder.glob("*.safetensors"):  # which only their owner could read
        shutil.copymode(folder / "config.json", weights)
    _tokenizer().save_pretrained(folder)


def _tokenizer() -> PreTrainedTokenizerFast:
    """Return a byte-level BPE with no merges, in which a byte's token is its value."""
    spellings = bytes_to_unicode() | MARKERS
    tokenizer = Tokenizer(models.BPE({text: byte for byte, text in spellings.items()}, merges=[]))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(list(MARKERS.values()))
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{MARKERS[BEGIN]} $A", special_tokens=[(MARKERS[BEGIN], BEGIN)]
    )
    return PreTrainedTokenizerFast(
        tokenizer_object=tokenizer,
        bos_token=MARKERS[BEGIN],
        eos_token=MARKERS[END],
        pad_token=MARKERS[PAD],
        padding_side="left",
        model_max_length=CONTEXT,
        clean_up_tokenization_spaces=False,
    )
