"""How numba code is compiled and cached.

There is no fastmath, so LLVM neither reassociates sums nor fuses multiply-adds, and a kernel gives
the same bits on every CPU. Kernels allocate nothing, which frees them from reference counting.
"""

import copy
import functools
import hashlib
import inspect
import logging
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import binding
from numba.core import codegen, compiler, event

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent
_KERNELS = _PACKAGE / "colony/kernels"
_FLAGS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


class _Unbuilt(codegen.JITCodeLibrary):
    """The IR of a function that only kernels call. It is optimised and built as part of them.

    numba would do both for it alone, and again for every function on the way up. That takes twice
    as long, and unrolls its loops before their callers' constants are known.
    """

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0


class _InnerCompiler(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        generator = copy.copy(self.state.targetctx.codegen())
        generator.set_env = lambda name, environment: None  # there is no built code to put it in
        self.state.library = _Unbuilt(generator, self.state.func_id.func_qualname)
        return super().define_pipelines()


_INNER_FLAGS = {**_FLAGS, "no_cpython_wrapper": True, "pipeline_class": _InnerCompiler}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk.

    It lets go of the GIL, or the thread that saves would wait for it at each of its many steps.
    """
    # numba reads this setting once, as it wraps the function.
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_folder(Path(inspect.getfile(function)).parent)
    try:
        return numba.njit(cache=True, nogil=True, **_FLAGS)(function)
    finally:
        numba.config.CACHE_DIR = theirs


def routine(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return numba.njit(**_INNER_FLAGS)(function)


def inline(function: Function) -> Function:
    """Compile a function that only kernels call, and have LLVM copy it into each of them."""
    return numba.njit(forceinline=True, **_INNER_FLAGS)(function)


@functools.cache
def _cache_folder(folder: Path) -> str:
    """A cache named after the sources of the kernels in `folder`.

    numba alone would miss a change to a callee in another file, and run the old code. Each kind of
    CPU has its own, since numba's index is not safe from two that compile at once on a shared disk.
    """
    cpu = (
        numba.config.CPU_NAME,
        numba.config.CPU_FEATURES,
        binding.get_host_cpu_features().flatten(),
    )
    digest = hashlib.sha256(repr((cpu, binding.get_host_cpu_name())).encode())
    for source in sources_behind(folder):
        digest.update(source.read_bytes())
    return str(_cache_root() / digest.hexdigest()[:16])


def sources_behind(folder: Path) -> list[Path]:
    """All that the kernels in a folder may compile in, be it only a constant."""
    levels = [level for level in (folder, *folder.parents) if level.is_relative_to(_KERNELS)]
    own = [source for level in levels for source in sorted(level.glob("*.py"))]
    return [_PACKAGE / "jit.py", _PACKAGE / "problems/metrics.py", *own]


@functools.cache
def _cache_root() -> Path:
    caches = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    root = Path(caches or "~/.cache").expanduser() / "mpiaco"
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return Path(_scratch().name)
    return root


@functools.cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="mpiaco-")


class _Announcer(event.Listener):
    """Says once why the program has gone quiet."""

    said = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.said and module.startswith("mpiaco."):
            self.said = True
            logging.getLogger("mpiaco").info(
                "Compiling the kernels for this CPU, once: up to half a minute."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
