"""A pretrained `transformers` model, run in this process."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import CONFIG_NAME, cached_file

from reanalogy.errors import UserError
from reanalogy.llms.protocol import Completion, Deliver, Failure
from reanalogy.models.devices import default_device, inference
from reanalogy.seeds import stable_seed
from reanalogy.terminal import notice


class LocalLLM:
    """The weights are loaded only once there is something to ask."""

    def __init__(
        self, model: str, *, temperature: float, max_tokens: int, batch_size: int, seed: int
    ) -> None:
        folder = Path(model).expanduser()
        self._name = str(folder.resolve()) if folder.is_dir() else model
        self._temperature, self._max_tokens = temperature, max_tokens
        self._batch_size, self._seed = batch_size, seed
        with self._explaining():
            config = AutoConfig.from_pretrained(self._name, trust_remote_code=False)
            version = _stamps(folder) if folder.is_dir() else _commit(model)
        self._context = getattr(config.get_text_config(), "max_position_embeddings", None)
        if self._context and max_tokens >= self._context:
            raise UserError(
                f"{model} has a context of {self._context} tokens, for the prompt and the reply "
                "together. Lower llm.max_tokens."
            )
        self.identity = {
            "model": self._name,
            "version": version,
            "temperature": temperature,
            "max_tokens": max_tokens,
            "seed": seed if temperature else None,
        }

    def complete(self, prompts: Sequence[str], deliver: Deliver) -> None:
        rows = {prompt: self._encoded(prompt) for prompt in prompts}
        fitting = []
        # Like lengths need little padding; longest first, so that a lack of memory shows at once.
        for prompt in sorted(rows, key=lambda prompt: -len(rows[prompt])):
            if self._context and len(rows[prompt]) + self._max_tokens > self._context:
                reason = f"{len(rows[prompt])} tokens of prompt and llm.max_tokens exceed"
                deliver(prompt, Failure(f"{reason} the model's context of {self._context}"))
            else:
                fitting.append(prompt)
        for start in range(0, len(fitting), self._batch_size):
            batch = fitting[start : start + self._batch_size]
            torch.manual_seed(stable_seed(self._seed, *batch))
            with inference(self._model.device):
                replies = list(self._generate([rows[prompt] for prompt in batch]))
            for prompt, reply in zip(batch, replies, strict=True):
                deliver(prompt, reply)

    def _encoded(self, prompt: str) -> list[int]:
        if not self._tokenizer.chat_template:
            return self._tokenizer.encode(prompt)
        chat = [{"role": "user", "content": prompt}]
        return self._tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_dict=False
        )

    def _generate(self, rows: list[list[int]]) -> Iterator[Completion]:
        ends = self._model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id]
        ends = [end for end in ends if end is not None]
        pad = ends[0] if ends else 0
        width = max(map(len, rows))
        tokens = [[pad] * (width - len(row)) + row for row in rows]
        mask = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
        sampling = {"temperature": self._temperature, "top_k": 0, "top_p": 1.0}
        written = self._model.generate(
            input_ids=torch.tensor(tokens, device=self._model.device),
            attention_mask=torch.tensor(mask, device=self._model.device),
            max_new_tokens=self._max_tokens,
            pad_token_id=pad,
            eos_token_id=ends or None,
            repetition_penalty=1.0,  # whatever the model suggests; right answers repeat the prompt
            do_sample=bool(self._temperature),
            **(sampling if self._temperature else {}),
        )
        for row, reply in zip(rows, written[:, width:].tolist(), strict=True):
            length = next((at for at, token in enumerate(reply) if token in ends), len(reply))
            text = self._tokenizer.decode(reply[:length])
            yield Completion(text, length == len(reply), len(row), length)

    @cached_property
    def _tokenizer(self) -> Any:
        with self._explaining():
            tokenizer = AutoTokenizer.from_pretrained(self._name, trust_remote_code=False)
        if not tokenizer.chat_template:
            notice(f"{self._name} has no chat template, so it gets the prompts as plain text.")
        return tokenizer

    @cached_property
    def _model(self) -> Any:
        on_gpu = default_device() == "cuda"
        with self._explaining():
            model: Any = AutoModelForCausalLM.from_pretrained(
                self._name, dtype="auto" if on_gpu else torch.float32, trust_remote_code=False
            )
        return model.to("cuda" if on_gpu else "cpu").eval()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # each file format and the hub have errors of their own
            reason = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise UserError(
                f"Can't load {self._name}: {reason}\nSet llm.model to the folder or hub name of a "
                "causal language model that needs no code of its own."
            ) from None


def _commit(hub_name: str) -> str:
    """The hub's cache names a model's folder after it."""
    return Path(str(cached_file(hub_name, CONFIG_NAME))).parent.name


def _stamps(folder: Path) -> list[tuple[str, int, int]]:
    """These change when a model is saved over, as during fine-tuning."""
    files = {path.name: path.stat() for path in sorted(folder.iterdir()) if path.is_file()}
    return [(name, stat.st_size, stat.st_mtime_ns) for name, stat in files.items()]
