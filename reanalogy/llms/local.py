"""A pretrained `transformers` model, run in this process."""

import gc
import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import CONFIG_NAME, cached_file

from reanalogy.errors import UserError
from reanalogy.llms.protocol import LLM, Completion, Deliver, Failure
from reanalogy.models.devices import default_device, inference
from reanalogy.utils.seeds import stable_seed
from reanalogy.utils.terminal import notice

_LIMIT_STEP = 256  # so that prompts of similar length share a limit, and can be batched


@dataclass(eq=False, kw_only=True)
class LocalLLM(LLM):
    """With `shrink_to_fit`, a reply gets what its prompt leaves of the context."""

    batch_size: int
    thinking: bool | None = None

    def __post_init__(self) -> None:
        if (folder := Path(self.model).expanduser()).is_dir():
            self.model = str(folder.resolve())
        self._files = sorted(filter(Path.is_file, Path(self.model).glob("*")))  # none on the hub
        config = self._load(AutoConfig.from_pretrained, trust_remote_code=False)
        self._context = getattr(config.get_text_config(), "max_position_embeddings", None)
        if self._context and self.max_tokens >= self._context and not self.shrink_to_fit:
            problem = f"{self.model} has a context of {self._context} tokens, for prompt and reply."
            raise UserError(f"{problem} Lower llm.max_tokens.")
        # A folder's version is its files' sizes and times, and a hub model's is its commit.
        stamps = [(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in self._files]
        self.metadata = {"model": self.model, "temperature": self.temperature}
        self.identity = self.metadata | {
            "version": stamps or Path(self._load(cached_file, filename=CONFIG_NAME)).parent.name,
            "max_tokens": self.max_tokens,
            "seed": self.seed if self.temperature else None,
        }
        if self.system_prompt:
            self.identity["system_prompt"] = self.system_prompt
            self._check_system_prompt(self.system_prompt)
        if self.thinking is not None:
            if self._rendered("?", thinking=True) == self._rendered("?", thinking=False):
                problem = f"The chat template of {self.model} has no switch."
                raise UserError(f"{problem} Leave out llm.thinking.")
            self.identity["thinking"] = self.thinking

    def fingerprint(self, known: Sequence[str]) -> str:
        """Hash a folder's files, since a copy can keep the old files' sizes and times."""
        digest = hashlib.sha256()
        for path in self._files:
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()[:16] if self._files else ""  # `identity` has a hub's commit

    def complete(self, prompts: Sequence[str], deliver: Deliver, stop: Callable[[], bool]) -> None:
        rows = {prompt: self._encoded(prompt) for prompt in prompts}
        # Sorting saves padding. Longest first, so that a lack of memory shows at once.
        by_limit = defaultdict(list)
        for prompt in sorted(rows, key=lambda prompt: -len(rows[prompt])):
            by_limit[self._limit(len(rows[prompt]))].append(prompt)
        for prompt in by_limit.pop(0, []):
            reason = f"{len(rows[prompt])} tokens of prompt and llm.max_tokens exceed"
            deliver(prompt, Failure(f"{reason} the model's context of {self._context}"))
        for limit, group in by_limit.items():
            for start in range(0, len(group), self.batch_size):
                if stop():
                    return
                batch = group[start : start + self.batch_size]
                torch.manual_seed(stable_seed(self.seed, *batch))
                with inference(self._network.device):
                    replies = list(self._generate([rows[prompt] for prompt in batch], limit))
                for prompt, reply in zip(batch, replies, strict=True):
                    deliver(prompt, reply)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def count_prompt_tokens(self, prompt: str) -> int:
        return len(self._encoded(prompt))

    def close(self) -> None:
        if vars(self).pop("_network", None) is not None:
            gc.collect()
            torch.cuda.empty_cache()

    def _limit(self, prompt_tokens: int) -> int:
        """Return the most tokens for the reply to a prompt of this length, or 0 if none fit."""
        if not self._context or prompt_tokens + self.max_tokens <= self._context:
            return self.max_tokens
        room = max(self._context - prompt_tokens, 0)
        return room - room % _LIMIT_STEP if self.shrink_to_fit else 0

    def _encoded(self, prompt: str) -> list[int]:
        text = self._rendered(prompt, self.thinking)
        return self._tokenizer.encode(text, add_special_tokens=not self._tokenizer.chat_template)

    def _rendered(self, prompt: str, thinking: bool | None) -> str:
        messages = self.messages(prompt)
        if not self._tokenizer.chat_template:
            return "\n\n".join(message["content"] for message in messages)
        # Templates know the switch by one name or the other.
        switch = {} if thinking is None else {"enable_thinking": thinking, "thinking": thinking}
        return self._tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, tokenize=False, **switch
        )

    def _check_system_prompt(self, system_prompt: str) -> None:
        """Refuse a template without a system role, which raises an error or drops a message."""
        try:
            text = self._rendered("<prompt>", self.thinking)
        except TemplateError:
            text = ""
        if "<prompt>" not in text or system_prompt.strip() not in text:
            raise UserError(
                f"The chat template of {self.model} has no system role. "
                "Leave out llm.system_prompt."
            )

    def _generate(self, rows: list[list[int]], limit: int) -> Iterator[Completion]:
        ends = self._network.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self._tokenizer.eos_token_id]
        ends = [end for end in ends if end is not None]
        pad = ends[0] if ends else 0
        width = max(map(len, rows))
        tokens = [[pad] * (width - len(row)) + row for row in rows]
        mask = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
        sampling = {"temperature": self.temperature, "top_k": 0, "top_p": 1.0}
        written = self._network.generate(
            input_ids=torch.tensor(tokens, device=self._network.device),
            attention_mask=torch.tensor(mask, device=self._network.device),
            max_new_tokens=limit,
            pad_token_id=pad,
            eos_token_id=ends or None,
            repetition_penalty=1.0,  # overrides the model's, since right answers repeat the prompt
            do_sample=bool(self.temperature),
            **(sampling if self.temperature else {}),
        )
        for row, reply in zip(rows, written[:, width:].tolist(), strict=True):
            length = next((at for at, token in enumerate(reply) if token in ends), len(reply))
            text = self._tokenizer.decode(reply[:length])
            # If the template opens the reasoning, the reply has no tag that marks it as reasoning.
            opened = self._tokenizer.decode(row[-16:]).rstrip().endswith("<think>")
            reasoning = length if opened and "</think>" not in text else 0
            yield Completion(text, length == len(reply), len(row), length, reasoning)

    @cached_property
    def _tokenizer(self) -> Any:
        tokenizer = self._load(AutoTokenizer.from_pretrained, trust_remote_code=False)
        if not tokenizer.chat_template:
            notice(f"{self.model} has no chat template, so it gets the prompts as plain text.")
        return tokenizer

    @cached_property
    def _network(self) -> Any:  # loaded only once there is something to ask
        on_gpu = default_device() == "cuda"
        options = {"dtype": "auto" if on_gpu else torch.float32, "trust_remote_code": False}
        model = self._load(AutoModelForCausalLM.from_pretrained, **options)
        return model.to("cuda" if on_gpu else "cpu").eval()

    def _load(self, load: Callable[..., Any], **options: Any) -> Any:
        try:
            return load(self.model, **options)
        except Exception as error:  # each file format and the hub have errors of their own
            reason = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise UserError(
                f"Can't load {self.model}: {reason}\nSet llm.model to the folder or hub name of a "
                "causal language model that needs no code of its own."
            ) from None
