"""A simulator that stays, with the suite imported. Imports are most of a short case's time."""

import subprocess
from multiprocessing import Pipe
from typing import IO

from ualink.conformance.simulation import forking
from ualink.conformance.simulators.recipe import Simulator

_ANSWER_SECONDS = 5


class WarmSimulator:
    """Runs one case at a time. While it does, it stands for that case's process."""

    def __init__(
        self, simulator: Simulator, command: list[str], environment: dict[str, str], log: IO[bytes]
    ) -> None:
        """If it cannot start, `log` says why."""
        self._ours, theirs = Pipe()
        serving = {
            "PYGPI_USERS": f"{forking.__name__}:{forking.serve.__name__}",
            forking.SOCKET_VARIABLE: str(theirs.fileno()),
        }
        with theirs:
            self._server = subprocess.Popen(
                command,
                cwd=simulator.folder,
                env=environment | serving,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.pid = self._server.pid
        self.returncode: int | None = None

    def answers(self) -> bool:
        """Between cases. A process that is dying has no exit status yet, so we must ask."""
        try:
            self._ours.send(None)
            return self._ours.poll(_ANSWER_SECONDS) and self._ours.recv() is None
        except (EOFError, ConnectionError):
            return False

    def start(self, start: forking.Start) -> None:
        self.pid, self.returncode = self._server.pid, None
        try:
            self._ours.send(start)
        except ConnectionError:
            self.returncode = self._server.wait()

    def wait(self, timeout: float | None = None) -> int:
        """As `Popen.wait`. Until the case has a process, `pid` is that of the server."""
        while self.returncode is None:
            if not self._ours.poll(timeout):
                raise subprocess.TimeoutExpired(self._server.args, timeout or 0)
            try:
                if self.pid == self._server.pid:
                    self.pid = self._ours.recv()
                else:
                    self.returncode = self._ours.recv()
            except (EOFError, ConnectionError):
                self.returncode = self._server.wait()
        return self.returncode

    def close(self) -> None:
        """Between cases."""
        self._ours.close()
        self._server.kill()
        self._server.wait()
