"""Runs a Python file of a user's, and says where it went wrong."""

import runpy
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from ualink.protocol.errors import UalinkError


def run_file(path: Path, refusal: type[UalinkError]) -> dict[str, Any]:
    """Returns the names that it defines. It may import the files beside it."""
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    try:
        with redirect_stdout(sys.stderr):
            return runpy.run_path(str(path), run_name=str(path))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        problem = getattr(error, "msg", error)
        raise refusal(f"{path}:{line or 1}: {type(error).__name__}: {problem}") from None
