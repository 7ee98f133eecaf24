"""Builds the C programs in bench/programs."""

import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
SOURCES = CHECKOUT / "bench" / "programs"


def sdk_flags(kerntide: Path) -> list[str]:
    """Links with the shared library, as pkg-config would."""
    library = kerntide.parent / "sdk"
    return [f"-I{CHECKOUT / 'include'}", f"-L{library}", f"-Wl,-rpath,{library}", "-lkerntide"]


def core_flags(kerntide: Path) -> list[str]:
    """Links with the program's own code, so as to write traces as it does."""
    return [f"-I{CHECKOUT / 'src'}", f"-I{CHECKOUT / 'include'}",
            str(kerntide.parent / "src" / "libcore.a"), "-lzstd", "-lxxhash", "-lm"]


def build(source: str, program: Path, *flags: str) -> Path:
    compiler = "g++" if source.endswith(".cc") else "gcc"
    subprocess.run([compiler, "-O2", "-D_GNU_SOURCE", "-pthread", f"-I{CHECKOUT}", f"-I{SOURCES}",
                    str(SOURCES / source), "-o", str(program), *flags], check=True)
    return program
