"""Runs a command with the pinned Python packages beside this file, as `uv run` would.

    python3 -I -S bootstrap.py SETTING... -- COMMAND ARGUMENT...

It makes a virtual environment around the packages, and hands over to that environment's
interpreter. So the command, and each Python that it starts, finds the packages and
none of the machine's. COMMAND is "python" or a program of the packages.

    directory=DIR       starts in DIR
    path=DIR            also imports from DIR
    script=NAME=TARGET  adds the program NAME, which calls a target such as "app.cli:main"
    project=NAME=1.0    lets importlib.metadata find that version
    keep=VARIABLE       keeps a variable that would otherwise be dropped
    otherwise=search    if the packages lack COMMAND, looks for it on the PATH, as `uv run` does
    otherwise=only      if they lack it, runs the only program of the package of that name, as pipx does
"""

from __future__ import annotations

import atexit
import configparser
import hashlib
import json
import os
import runpy
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent
PROBE = ROOT / "probe.py"
WINDOWS = os.name == "nt"
BIN = "Scripts" if WINDOWS else "bin"
PYTHON = "python.exe" if WINDOWS else "python"
SITE = "Lib/site-packages" if WINDOWS else "lib/python%d.%d/site-packages" % sys.version_info[:2]

# These would show an interpreter other packages, or other bytecode than was verified.
FOREIGN = ["PYTHONPATH", "PYTHONHOME", "PYTHONPYCACHEPREFIX", "PYTHONEXECUTABLE", "__PYVENV_LAUNCHER__"]


def fail(message: str) -> NoReturn:
    sys.exit("bundlec: " + message)


def hand_over(command: list[str], stay: bool = False) -> NoReturn:
    """Becomes the command, unless this process has to stay. Windows has no way to."""
    if not (WINDOWS or stay):
        os.execv(command[0], command)
    child = subprocess.Popen(command)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: child.terminate())
    sys.exit(child.wait())


def switch_interpreter(found: str, served: list[str]) -> NoReturn:
    """Starts again under a Python that the packages serve. A gateway has chosen one already."""
    for minor in sorted({int(name.rpartition(".")[2]) for name in served}, reverse=True):
        other = shutil.which(f"python3.{minor}")
        if other and os.path.isabs(other):
            answer = subprocess.run([other, "-I", "-S", str(PROBE)], stdin=subprocess.DEVNULL, capture_output=True)
            environment, _, executable = os.fsdecode(answer.stdout).strip().partition("\n")
            if environment in served:
                hand_over([executable, "-I", "-S", *sys.argv])
    fail(
        f"this Python is {found}, and the server's packages serve only {', '.join(served)}; "
        "install one of those, or add this one to the config's python and platforms and run `bundlec pin`"
    )


def link(source: Path, target: Path) -> None:
    """Makes target show a file or a folder, and joins a folder with one that is there."""
    if source.is_dir():
        target.mkdir(exist_ok=True)
        for child in source.iterdir():
            link(child, target / child.name)
    elif WINDOWS and not target.exists():
        shutil.copy(source, target)
    elif not target.exists():
        target.symlink_to(source)


def entry_points(site: Path) -> dict[str, str]:
    """Returns the target of each program that the packages in site declare."""
    targets: dict[str, str] = {}
    for file in sorted(site.glob("*.dist-info/entry_points.txt")):
        parser = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
        parser.optionxform = str  # type: ignore[assignment]  # Names keep their case.
        try:
            parser.read_string("\n".join(line.strip() for line in file.read_text("utf-8").splitlines()))
        except (configparser.Error, UnicodeError):
            continue  # One package's mistake must not stop another's program.
        for group in ("gui_scripts", "console_scripts"):
            targets.update(parser[group] if group in parser else {})
    return targets


class Environment:
    """A virtual environment that is filled in the folder `staged`, and then used as `final`."""

    def __init__(self, staged: Path, final: Path) -> None:
        self.staged, self.final = staged, final

    def fill(self, variants: list[str], settings: dict[str, list[str]]) -> None:
        venv.EnvBuilder(symlinks=not WINDOWS).create(self.staged)
        installed = ROOT / "installed"
        site = installed / "site-packages"
        if variants:
            # Without a gateway the wheels of all environments are here, and this one's must be joined.
            for source in [installed, *(ROOT / variant for variant in variants)]:
                if source.is_dir():
                    shutil.copytree(source, self.staged / "installed", dirs_exist_ok=True)
            installed, site = self.staged / "installed", self.final / "installed" / "site-packages"

        lines = [f"import site; site.addsitedir({str(site)!a})"]
        lines += [f"import sys; sys.path.append({os.path.abspath(path)!a})" for path in settings.get("path", [])]
        (self.staged / SITE / "bundlec.pth").write_text("\n".join(lines) + "\n", "ascii")
        for name, _, version in (project.partition("=") for project in settings.get("project", [])):
            self.describe(name, version)

        own = dict(script.split("=", 1) for script in settings.get("script", []))
        for name, target in {**entry_points(installed / "site-packages"), **own}.items():
            module, _, attribute = target.partition("[")[0].replace(" ", "").partition(":")
            self.add_program(name, f"import sys\nfrom {module} import {attribute.partition('.')[0]}\n"
                             f"if __name__ == '__main__':\n    sys.exit({attribute}())\n")
        for file in installed.glob("scripts/*"):
            self.add_script(file, site.parent / "scripts" / file.name)
        if variants and (installed / "data").is_dir():
            shutil.copytree(installed / "data", self.staged, dirs_exist_ok=True)
        elif (installed / "data").is_dir():
            link(installed / "data", self.staged)

    def describe(self, name: str, version: str) -> None:
        info = self.staged / SITE / f"{name.replace('-', '_')}-{version}.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n", "utf-8")

    def add_program(self, name: str, source: str) -> None:
        file = self.staged / BIN / name
        if file.name != name or os.path.lexists(file):  # No package replaces python itself.
            return
        # The shell and Python both read this start. A plain "#!" line could not hold every path.
        python = shlex.quote((self.final / BIN / PYTHON).as_posix())
        file.write_bytes(os.fsencode(f"#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''\n{source}"))
        file.chmod(0o755)
        if WINDOWS:
            file.with_name(name + ".cmd").write_text('@"%~dp0python.exe" "%~dpn0" %*\n')

    def add_script(self, file: Path, final: Path) -> None:
        """Adds one of the programs that a wheel ships as a file, which will be found at final."""
        with file.open("rb") as contents:
            is_python = contents.read(8) == b"#!python"
        target = self.staged / BIN / file.name
        if is_python:
            self.add_program(file.name, f"import runpy\nrunpy.run_path({str(final)!a}, run_name=__name__)\n")
        elif not os.path.lexists(target):
            shutil.copy(file, target) if WINDOWS else target.symlink_to(final)


def environment_for(python: str, variants: list[str], settings: dict[str, list[str]]) -> tuple[Path, bool]:
    """Returns a virtual environment, and whether it lasts only as long as this process."""
    # Nothing takes __pycache__ for data, and a gateway removes from it what it did not put there.
    made_from = [str(ROOT), python, sys.version, variants, settings, (ROOT / "tree.json").read_text()]
    final = ROOT / "__pycache__" / ("venv-" + hashlib.sha256(ascii(made_from).encode()).hexdigest()[:12])
    if (final / "pyvenv.cfg").exists():
        return final, False
    try:
        final.parent.mkdir(exist_ok=True)
        staged = Path(tempfile.mkdtemp(dir=final.parent))
    except OSError:  # A host runs this from a folder that is read-only.
        final = Path(tempfile.mkdtemp(prefix="bundlec-venv-"))
        atexit.register(shutil.rmtree, final, ignore_errors=True)
        Environment(final, final).fill(variants, settings)
        return final, True
    try:
        Environment(staged, final).fill(variants, settings)
        staged.rename(final)
    except OSError:
        if not (final / "pyvenv.cfg").exists():  # Otherwise another process was quicker.
            raise
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return final, False


def only_program(installed: Path, package: str) -> str:
    """Returns the name of a package's program if it has just one, and else its own."""
    from importlib.metadata import distributions  # It is slow to import, and seldom needed.

    found = distributions(name=package, path=[str(installed / "site-packages")])
    names = [entry.name for each in found for entry in each.entry_points if entry.group == "console_scripts"]
    return names[0] if len(names) == 1 else package


def command_line(bin_dir: Path, name: str, search: bool) -> list[str]:
    python, program = str(bin_dir / PYTHON), bin_dir / name
    if name in ("python", "python3"):
        return [python]
    if WINDOWS and (bin_dir / (name + ".cmd")).exists():
        return [python, str(program)]
    found = shutil.which(str(program) + ".exe" if WINDOWS else str(program))
    if search and not found:
        found = shutil.which(name)
    return [found or fail(f"none of the server's packages has the program {name!r}")]


def main() -> None:
    split = sys.argv.index("--")
    settings: dict[str, list[str]] = {}
    for key, _, value in (word.partition("=") for word in sys.argv[1:split]):
        settings.setdefault(key, []).append(value)
    name, *arguments = sys.argv[split + 1 :]

    probe = runpy.run_path(str(PROBE))
    found, served = probe["environment"](), json.loads((ROOT / "tree.json").read_text())["environments"]
    if found not in served:
        switch_interpreter(found, list(served))
    python = probe["executable"]()
    sys._base_executable = python  # type: ignore[attr-defined]  # venv starts from this.
    variants = [variant for variant in served[found] if (ROOT / variant).is_dir()]
    environment, temporary = environment_for(python, variants, settings)

    for variable in set(FOREIGN).difference(settings.get("keep", [])):
        os.environ.pop(variable, None)
    os.environ["PATH"] = os.pathsep.join([str(environment / BIN), os.environ.get("PATH", os.defpath)])
    for directory in settings.get("directory", []):
        os.chdir(directory)
    otherwise = settings.get("otherwise")
    if otherwise == ["only"] and not (environment / BIN / name).exists():
        name = only_program((environment if variants else ROOT) / "installed", name)
    hand_over(command_line(environment / BIN, name, search=otherwise == ["search"]) + arguments, stay=temporary)


if __name__ == "__main__":
    main()
