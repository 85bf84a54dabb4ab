"""How a long command ends: by its verdict, or by a signal."""

import signal

COULD_NOT_RUN = 2
EXIT_STATUS = {"pass": 0, "fail": 1, "error": COULD_NOT_RUN}
_STOPS = signal.SIGINT, signal.SIGTERM


def interrupt_once() -> None:
    """`timeout` sends two signals, and the second would cut the clearing up short."""

    def interrupt(*_: object) -> None:
        for each in _STOPS:
            signal.signal(each, signal.SIG_IGN)
        raise KeyboardInterrupt

    for each in _STOPS:
        signal.signal(each, interrupt)
