import platform
import re
from pathlib import Path

from decoder.settings import usable_cores

FEATURES = ("avx2", "avx_vnni", "avx512f", "avx512_vnni", "avx512_bf16", "amx_int8", "asimddp")


def describe_cpu() -> str:
    source = Path("/proc/cpuinfo")
    facts = source.read_text() if source.exists() else ""
    name = re.search(r"model name\s*: (.*)", facts)
    flags = ", ".join(f"{flag} {'yes' if flag in facts.split() else 'no'}" for flag in FEATURES)
    return f"{name[1] if name else platform.machine()}, {usable_cores()} cores; {flags}"
