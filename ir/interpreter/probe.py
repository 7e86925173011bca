"""Prints which environment this interpreter is, such as "linux/amd64/3.12", and its path."""

import _imp
import os
import sys

PROCESSORS = {"x86_64": "amd64", "aarch64": "arm64", "i386": "386", "i686": "386", "win32": "386"}


def environment() -> str:
    """Returns "os/arch/version", followed by whatever keeps the usual wheels from loading."""
    # This is such as ".cpython-312-x86_64-linux-gnu.so" or ".cp312-win_amd64.pyd". Unlike the
    # name of the machine, it tells what the interpreter was built for.
    tags = next(suffix for suffix in _imp.extension_suffixes() if "-" in suffix).split(".")[1]
    system = "windows" if os.name == "nt" else sys.platform.rstrip("0123456789")
    if system == "windows":
        processor = tags.rpartition("-")[2].replace("win_", "")
    elif system == "linux" and sys.maxsize < 2**32:
        processor = tags.split("-")[2]
    else:
        processor = os.uname().machine  # Under Rosetta this is the emulated one.
    name = "%s/%s/%d.%d" % (system, PROCESSORS.get(processor, processor), *sys.version_info[:2])
    if sys.implementation.name != "cpython":
        return name + " " + sys.implementation.name
    if "%d%dt-" % sys.version_info[:2] in tags:
        return name + " free-threaded"
    return name + " musl" if "musl" in tags else name


def executable() -> str:
    """Returns the interpreter itself, which a shim, a link or a virtual environment led to."""
    base: str = getattr(sys, "_base_executable", sys.executable)
    return base if os.name == "nt" else os.path.realpath(base)


if __name__ == "__main__":
    sys.stdout.buffer.write(os.fsencode(environment() + "\n" + executable() + "\n"))
