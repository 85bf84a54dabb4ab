"""The inside of a warm simulator: it imports the suite once, and forks for each case."""

import ctypes
import gc
import importlib
import os
import signal
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import NamedTuple

SOCKET_VARIABLE = "UALINK_WARM_SOCKET"

_PR_SET_PDEATHSIG = 1


class Start(NamedTuple):
    """What a cold simulator would have been started with."""

    command: list[str]
    folder: Path
    log: Path
    environment: dict[str, str]
    """Beyond the warm simulator's own."""
    modules: list[str]
    """To import before forking, for the good of later cases."""


def die_with_parent() -> None:
    """A simulator that has hung cannot notice for itself that its supervisor was killed."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def serve() -> None:
    """cocotb calls this in place of its own start, which each child then makes."""
    from pygpi.entry import load_entry

    del os.environ["PYGPI_USERS"]
    try:
        with Connection(int(os.environ.pop(SOCKET_VARIABLE))) as supervisor:
            start = _fork_for_each_start(supervisor)
    except (EOFError, ConnectionError):
        os._exit(0)
    _become(start)
    load_entry()


def _fork_for_each_start(supervisor: Connection) -> Start:
    """Answers each with a process ID, and later with its exit status. Only children return."""
    while True:
        start: Start | None = supervisor.recv()
        if start is None:  # The supervisor asks whether we are alive.
            supervisor.send(None)
            continue
        with start.log.open("ab") as log:
            for stream in (1, 2):
                os.dup2(log.fileno(), stream)
        for name in start.modules:
            importlib.import_module(name)
        gc.freeze()  # Or each child's collector would copy every page.
        server, (ended, alive) = os.getpid(), os.pipe()
        if not (child := os.fork()):
            os.setpgid(0, 0)
            die_with_parent()
            if os.getppid() != server:
                os._exit(1)
            return start
        os.close(alive)
        try:
            os.setpgid(child, child)
            supervisor.send(child)
            if supervisor in wait([supervisor, ended]):
                raise EOFError
        except (EOFError, ConnectionError):
            os.killpg(child, signal.SIGKILL)
            raise
        os.close(ended)
        supervisor.send(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def _become(start: Start) -> None:
    os.chdir(start.folder)
    os.environ.update(start.environment)
    words = (ctypes.c_char_p * len(start.command))(*map(os.fsencode, start.command))
    ctypes.CDLL(None).ualink_make_model(len(words), words)
