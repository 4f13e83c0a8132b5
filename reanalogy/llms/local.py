"""A pretrained `transformers` model, run in this process."""

import gc
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import CONFIG_NAME, cached_file

from reanalogy.errors import UserError
from reanalogy.llms.protocol import Completion, Deliver, Failure, chat
from reanalogy.models.devices import default_device, inference
from reanalogy.utils.seeds import stable_seed
from reanalogy.utils.terminal import notice

_LIMIT_STEP = 256  # so that prompts of like length share a limit, and with it a batch


class LocalLLM:
    """The weights are loaded only once there is something to ask.

    With `shrink_to_fit`, `max_tokens` is lowered to what a prompt leaves of the context.
    """

    def __init__(
        self,
        model: str,
        *,
        temperature: float,
        max_tokens: int,
        batch_size: int,
        seed: int,
        system_prompt: str | None = None,
        thinking: bool | None = None,
        shrink_to_fit: bool = False,
    ) -> None:
        folder = Path(model).expanduser()
        self._name = str(folder.resolve()) if folder.is_dir() else model
        self._temperature, self.max_tokens = temperature, max_tokens
        self._system_prompt, self._thinking = system_prompt, thinking
        self._shrink_to_fit = shrink_to_fit
        self._batch_size, self._seed = batch_size, seed
        with self._explaining():
            config = AutoConfig.from_pretrained(self._name, trust_remote_code=False)
            version = _stamps(folder) if folder.is_dir() else _commit(model)
        self._context = getattr(config.get_text_config(), "max_position_embeddings", None)
        if self._context and max_tokens >= self._context:
            problem = f"{model} has a context of {self._context} tokens, for prompt and reply."
            if not shrink_to_fit:
                raise UserError(f"{problem} Lower llm.max_tokens.")
            notice(f"{problem} A reply gets what is left, in place of the suite's {max_tokens:,}.")
        self.metadata = {"model": self._name, "temperature": temperature}
        self.identity = {
            "model": self._name,
            "version": version,
            "temperature": temperature,
            "max_tokens": max_tokens,
            "seed": seed if temperature else None,
        }
        if system_prompt:
            self.identity["system_prompt"] = system_prompt
            self._check_system_prompt(system_prompt)
        if thinking is not None:
            if self._rendered("?", thinking=True) == self._rendered("?", thinking=False):
                raise UserError(f"{model}'s chat template has no switch. Leave out llm.thinking.")
            self.identity["thinking"] = thinking

    def fingerprint(self, known: Sequence[str]) -> str:
        """A hash of a folder's files, since a copy can keep the old files' sizes and times."""
        if not (folder := Path(self._name)).is_dir():
            return ""  # its commit is in `identity`
        digest = hashlib.sha256()
        for path in filter(Path.is_file, sorted(folder.iterdir())):
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()[:16]

    def is_author(self, replies: Mapping[str, Completion]) -> bool:
        return True  # they are cached under the files' sizes and times

    def complete(
        self, prompts: Sequence[str], deliver: Deliver, stopped: Callable[[], bool] = lambda: False
    ) -> None:
        rows = {prompt: self._encoded(prompt) for prompt in prompts}
        # Like lengths need little padding; longest first, so that a lack of memory shows at once.
        ordered = sorted(rows, key=lambda prompt: -len(rows[prompt]))
        for limit, group in groupby(ordered, lambda prompt: self._limit(len(rows[prompt]))):
            if not limit:
                for prompt in group:
                    reason = f"{len(rows[prompt])} tokens of prompt and llm.max_tokens exceed"
                    deliver(prompt, Failure(f"{reason} the model's context of {self._context}"))
                continue
            fitting = list(group)
            for start in range(0, len(fitting), self._batch_size):
                if stopped():
                    return
                batch = fitting[start : start + self._batch_size]
                torch.manual_seed(stable_seed(self._seed, *batch))
                with inference(self._model.device):
                    replies = list(self._generate([rows[prompt] for prompt in batch], limit))
                for prompt, reply in zip(batch, replies, strict=True):
                    deliver(prompt, reply)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def count_prompt_tokens(self, prompt: str) -> int:
        return len(self._encoded(prompt))

    def close(self) -> None:
        if vars(self).pop("_model", None) is not None:
            gc.collect()
            torch.cuda.empty_cache()

    def _limit(self, prompt_tokens: int) -> int:
        """The most tokens in the reply to such a prompt; 0 if it doesn't fit."""
        if not self._context or prompt_tokens + self.max_tokens <= self._context:
            return self.max_tokens
        room = max(self._context - prompt_tokens, 0)
        return room - room % _LIMIT_STEP if self._shrink_to_fit else 0

    def _encoded(self, prompt: str) -> list[int]:
        text = self._rendered(prompt, self._thinking)
        return self._tokenizer.encode(text, add_special_tokens=not self._tokenizer.chat_template)

    def _rendered(self, prompt: str, thinking: bool | None) -> str:
        messages = chat(prompt, self._system_prompt)
        if not self._tokenizer.chat_template:
            return "\n\n".join(message["content"] for message in messages)
        # Templates know the switch by one name or the other.
        switch = {} if thinking is None else {"enable_thinking": thinking, "thinking": thinking}
        return self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False, **switch
        )

    def _check_system_prompt(self, system_prompt: str) -> None:
        """A template without a system role raises an error, or drops a message."""
        try:
            text = self._rendered("<prompt>", self._thinking)
        except TemplateError:
            text = ""
        if "<prompt>" not in text or system_prompt.strip() not in text:
            raise UserError(
                f"The chat template of {self._name} has no system role. "
                "Leave out llm.system_prompt."
            )

    def _generate(self, rows: list[list[int]], limit: int) -> Iterator[Completion]:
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
            max_new_tokens=limit,
            pad_token_id=pad,
            eos_token_id=ends or None,
            repetition_penalty=1.0,  # whatever the model suggests; right answers repeat the prompt
            do_sample=bool(self._temperature),
            **(sampling if self._temperature else {}),
        )
        for row, reply in zip(rows, written[:, width:].tolist(), strict=True):
            length = next((at for at, token in enumerate(reply) if token in ends), len(reply))
            text = self._tokenizer.decode(reply[:length])
            # Where the template opens the reasoning, nothing in the text shows that it never ended.
            opened = self._tokenizer.decode(row[-16:]).rstrip().endswith("<think>")
            reasoning = length if opened and "</think>" not in text else 0
            yield Completion(text, length == len(reply), len(row), length, reasoning)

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
