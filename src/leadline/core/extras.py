"""The command that installs what an optional feature lacks."""

import shlex
import sys

from leadline.core.errors import command_line


def install_extra(extra: str) -> str:
    """The command that installs the packages of one of Leadline's extras.

    It names them, and not `leadline[extra]`, which in another environment would fetch whatever an index has by that
    name.
    """
    from importlib.metadata import requires

    declared = (line.partition(";") for line in requires("leadline") or ())
    return install(*(name.strip() for name, _, marker in declared if extra in shlex.split(marker)))


def install(*requirements: str) -> str:
    """The command that installs these into the running environment, whichever `pip` the shell would find."""
    from importlib.util import find_spec

    python = command_line(sys.executable)
    installer = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    return " ".join([installer, *(f'"{requirement}"' for requirement in requirements)])
