"""Which GPUs torch can really run, and which of their kernels it should use."""

import os
import re
import shutil
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from importlib.util import find_spec
from typing import Literal

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from reanalogy.errors import UserError
from reanalogy.utils.terminal import notice

_ATTENTION_KERNELS = {
    "cudnn": SDPBackend.CUDNN_ATTENTION,
    "flash": SDPBackend.FLASH_ATTENTION,
    "efficient": SDPBackend.EFFICIENT_ATTENTION,
    "math": SDPBackend.MATH,
}


def hardware(accelerator: str, devices: int | Literal["auto"], nodes: int) -> tuple[str, int]:
    """Return the kind of device, and how many on each node."""
    gpus = torch.cuda.device_count()
    wanted = max(gpus, 1) if devices == "auto" else devices
    if accelerator == "auto" and wanted * nodes == 1:
        return default_device(), 1
    # A job for several GPUs is refused rather than left to crawl on their host.
    if accelerator == "cpu" or (accelerator == "auto" and not gpus):
        return "cpu", 1 if devices == "auto" else devices
    require_gpus(wanted)
    return "cuda", wanted


def require_gpus(count: int) -> None:
    """Raise a `UserError` that names the fix, unless torch can run the first `count` GPUs."""
    found = torch.cuda.device_count()  # which also counts those that it can't run
    build = f"torch {torch.__version__}, built for CUDA {torch.version.cuda},"
    if count > found:
        fix = "Lower trainer.devices"
        if not found:
            has_cuda = torch.backends.cuda.is_built()
            fix = "Check nvidia-smi" if has_cuda else "Install a CUDA build of torch"
        raise UserError(
            f"This asks for {count} CUDA devices, and torch finds {found}. "
            f"{fix}, or set trainer.accelerator=cpu."
        )
    with warnings.catch_warnings(action="ignore"):  # torch's own account, which is longer
        if not torch.cuda.is_available():
            raise UserError(
                f"{build} can't start the NVIDIA driver. Update the driver (CUDA 13 needs 580), or "
                "install torch's build for the CUDA version that nvidia-smi shows, or an older one."
            )
        for index in range(count):
            major, minor = torch.cuda.get_device_capability(index)
            if not (torch.version.hip or _has_kernels_for(10 * major + minor)):
                raise UserError(
                    f"{build} has no kernels for the {torch.cuda.get_device_name(index)} (compute "
                    f"capability {major}.{minor}). Install torch's build for CUDA "
                    f"{'12.6' if major < 10 else '13'}."
                )


def _has_kernels_for(capability: int) -> bool:
    """Check torch's build: a binary runs within its generation, and PTX on any later GPU."""
    built = re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
    return any(
        int(number) <= capability and (kind == "compute" or int(number) // 10 == capability // 10)
        for kind, number in built
    )


def default_device() -> str:
    """Return "cuda" if the first GPU is usable. If there is an unusable one, say why."""
    try:
        require_gpus(1)
    except UserError as problem:
        if torch.cuda.device_count():
            notice(f"{problem} Until then, this runs on the CPU.")
        return "cpu"
    return "cuda"


def should_compile(device: torch.device) -> bool:
    """Return whether this is a GPU on which Triton can run. If Triton can't, say why."""
    if device.type != "cuda":
        return False
    has_compiler = any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang")))
    if find_spec("triton") and has_compiler and torch.cuda.get_device_capability(device) >= (7, 0):
        return True
    notice("Training uncompiled, which is slower. Compiling needs Triton, gcc and a V100 or newer.")
    return False


def has_bf16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def attention_kernels(first: str) -> AbstractContextManager[None]:
    """Return a context in which attention tries the kernel `first`, and then those after it."""
    kernels = list(_ATTENTION_KERNELS.values())
    return sdpa_kernel(kernels[kernels.index(_ATTENTION_KERNELS[first]) :], set_priority=True)


@contextmanager
def inference(device: torch.device) -> Iterator[None]:
    """Turn gradients off. On a GPU, also use TF32 products and no cuDNN attention.

    torch prefers cuDNN on recent GPUs, but it plans anew for every shape, and has corrupted
    generation in models with few key-value heads.
    """
    with torch.no_grad(), ExitStack() as restore:
        if device.type == "cuda":
            restore.enter_context(attention_kernels("flash"))
            restore.callback(
                torch.set_float32_matmul_precision, torch.get_float32_matmul_precision()
            )
            torch.set_float32_matmul_precision("high")
        yield
