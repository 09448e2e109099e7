"""What opfor needs of numba that it has no supported way to do, each with the gain that it buys.

Try this file first against a new release of numba.
"""

import pickle
import sys
from typing import Any, Protocol

import numba
import numpy as np
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps


class CodeFiles(Protocol):
    def read(self, key: str) -> bytes | None: ...
    def write(self, key: str, content: bytes) -> None: ...
    def has(self, key: str) -> bool: ...


def keep_code_in(files: CodeFiles, compiled: Any) -> None:
    """Gain: damaged code is never run, and a closure's code is found again by another process.

    numba's cache locators choose only the folder. Its cache runs whatever it finds there, fails
    on a full disk, and tells closures apart by a pickle that differs in every process.
    """
    compiled._cache = _Cache(files)


def is_compiled(compiled: Any, signature: Any) -> bool:
    """In this process or in its cache. Gain: a first run is known before anything is loaded."""
    cache = compiled._cache
    return signature in compiled.overloads or (
        isinstance(cache, _Cache) and cache.files.has(_key(signature, compiled.targetctx))
    )


class _Cache:
    """The part of numba's cache that a compiled function calls."""

    cache_path = None

    def __init__(self, files: CodeFiles) -> None:
        self.files = files

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # numba would load its whole compiler: a fifth of a short run
        content = self.files.read(_key(signature, context))
        if content is None:
            return None
        saved_for, code = pickle.loads(content)
        # Two types can have one name, such as tables whose columns differ.
        return CompileResult._rebuild(context, *code) if saved_for == signature else None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not result.library.has_dynamic_globals:  # addresses hold for this process only
            key = _key(signature, result.target_context)
            self.files.write(key, dumps((signature, result._reduce())))


def _key(signature: Any, context: Any) -> str:
    processor = context.codegen().magic_tuple()
    return repr((signature, processor, sys.version, numba.__version__, np.__version__))


class _PartLibrary(JITCodeLibrary):  # type: ignore[misc]
    """The code of a function that only kernels call, which each links in and compiles anyway.

    At every level of calls, numba would link in all below, optimise that and make machine code.
    """

    _final_module: Any

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.callees: list[Any] = []

    def add_linking_library(self, library: Any) -> None:
        library._ensure_finalized()
        self.callees.append(library)

    def _optimize_final_module(self) -> None:
        pass

    def _verify_declare_only_symbols(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        own = self._final_module.clone()
        for function in self.get_defined_functions():
            function.linkage = "available_externally"
        super()._finalize_final_module()
        self._final_module = own

    def _get_module_for_linking(self) -> Any:
        """With all that it calls. A function is linked in only once a caller of it has been."""
        whole = super()._get_module_for_linking().clone()
        for library in reversed(list(self._below({}))):
            whole.link_in(JITCodeLibrary._get_module_for_linking(library), preserve=True)
        return whole

    def _below(self, found: dict[Any, None]) -> dict[Any, None]:
        """Adds all that it calls, however indirectly, with each before its callers."""
        for library in self.callees:
            if library not in found:
                if isinstance(library, _PartLibrary):
                    library._below(found)
                found[library] = None
        return found


class _PartCompiler(Compiler):  # type: ignore[misc]
    """Gain: a shorter first run, as a function is optimised only within its kernels."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _PartLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


# Options for a function that only kernels call.
PART_OF_A_KERNEL = {
    "_nrt": False,  # gain: no reference is counted when it is handed an array
    "no_cpython_wrapper": True,  # gain: no entry from Python or C is compiled
    "no_cfunc_wrapper": True,
    "pipeline_class": _PartCompiler,
}
