"""Vector instructions for llama.cpp on x86-64 Linux, where conda-forge builds it without AVX.

conda-forge's Ollama has the same arithmetic library, ggml, built for each generation of processor. Its ggml is
older and numbers its operations differently, so it cannot replace llama.cpp's. But its kernels, the innermost
loops over blocks of numbers, can: the loader is given a copy of the library that exports nothing else.

Both packages are pinned. Before changing either, run tests/llm/local_model/test_kernels.py, which compares the results.
"""

import asyncio
import platform
import re
import struct
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...domain.base import fingerprint
from .notices import Notify
from .packages import install

PACKAGE = "ollama ==0.24.0 cpu_*"

# Ollama's builds, the fastest first, with the flags that each needs in /proc/cpuinfo.
_AVX = {"sse4_2", "avx"}
_AVX2 = _AVX | {"avx2", "bmi2", "f16c", "fma"}
_AVX512 = _AVX2 | {"avx512f", "avx512cd", "avx512vl", "avx512dq", "avx512bw"}
BUILDS = {
    "icelake": _AVX512 | {"avx512vbmi", "avx512_vnni"},
    "skylakex": _AVX512,
    "alderlake": _AVX2 | {"avx_vnni"},
    "haswell": _AVX2,
    "sandybridge": _AVX,
}

# Products, conversions and softmax. By `ggml_cpu_has_*`, llama.cpp chooses the layout of weights that suits them.
_KERNELS = re.compile(
    rb"(ggml_(vec|gemm|gemv|quantize_mat|cpu_has|cpu_fp32_to|cpu_fp16_to|cpu_bf16_to)|quantize_row|llamafile)_\w+"
)

_SECTION, _SYMBOL = struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBHQQ")  # Elf64_Shdr and Elf64_Sym
_DYNAMIC_SYMBOLS = 11  # SHT_DYNSYM


def best_build() -> str | None:
    """The fastest build that this processor can run, or None where llama.cpp runs as it is."""
    flags = _processor_flags()
    return next((name for name, needed in BUILDS.items() if needed <= flags), None)


async def launcher(llama_prefix: Path, build: str, progress: Notify) -> Sequence[str]:
    """The words to put before a program of llama.cpp's, so that it runs with the kernels of this build."""
    stamp = fingerprint([PACKAGE, _KERNELS.pattern.decode()])[:8]
    library = llama_prefix / "lib" / f"libggml-kernels-{build}-{stamp}.so"
    if not library.exists():
        ollama_prefix = await install([PACKAGE], progress, "carry on without it")
        source = ollama_prefix / "lib" / "ollama" / f"libggml-cpu-{build}.so"
        await asyncio.to_thread(_write_kernels, source, llama_prefix / "lib" / "libggml-cpu.so", library)
    # LD_PRELOAD cannot hold a path with a space. A bare name is looked for among the program's own libraries.
    return ["/bin/sh", "-c", 'export LD_PRELOAD="$0"; exec "$@"', library.name]


def _processor_flags() -> set[str]:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        return set()
    found = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return set(found[1].split()) if found else set()


def _write_kernels(source: Path, llama_library: Path, target: Path) -> None:
    """Copy `source`, turning each export that is no kernel into an import, which `llama_library` then supplies."""
    supplied = {name for name, _ in _exports(llama_library.read_bytes())}
    original = source.read_bytes()
    copy = bytearray(original)
    for name, position in _exports(original):
        if name in supplied and not _KERNELS.fullmatch(name):
            name_offset, kind, visibility, *_ = _SYMBOL.unpack_from(original, position)
            _SYMBOL.pack_into(copy, position, name_offset, kind, visibility, 0, 0, 0)
    # Homes share the cache, so another one's server may be loading the file at this moment.
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder, target.name)
        draft.write_bytes(copy)
        draft.chmod(0o755)
        draft.replace(target)


def _exports(library: bytes) -> Iterator[tuple[bytes, int]]:
    """The name of each symbol that an ELF library defines for others, and the position of its entry."""
    table, count = struct.unpack_from("<Q12xH", library, 0x28)  # e_shoff and e_shnum
    sections = [_SECTION.unpack_from(library, table + number * _SECTION.size) for number in range(count)]
    for _, kind, _, _, start, size, link, *_ in sections:
        if kind != _DYNAMIC_SYMBOLS:
            continue
        names = int(sections[int(link)][4])  # sh_offset of the table of strings
        for position in range(start, start + size, _SYMBOL.size):
            name_offset, _, _, defined_in, *_ = _SYMBOL.unpack_from(library, position)
            if defined_in:
                first = names + name_offset
                yield library[first : library.index(0, first)], position
