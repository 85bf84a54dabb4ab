"""Results go to standard output. Progress and remarks go to standard error."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ualink.protocol import UalinkError


def tell(text: str) -> None:
    print(text, file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1))


@contextmanager
def errors_as_json(is_wanted: bool, record_of: Callable[[str], object]) -> Iterator[None]:
    """A script that asked for a verdict gets one, even if nothing could run."""
    try:
        yield
    except BrokenPipeError:
        raise
    except (UalinkError, OSError) as error:
        if is_wanted:
            print_json(record_of(str(error)))
        raise
