"""`ualink view`"""

import argparse
import io
from contextlib import redirect_stderr

from ualink.cli import common_options as common
from ualink.cli.capture_filter import add_filter_arguments, filter_of
from ualink.cli.capture_input import add_input_arguments, keys_of, records_of
from ualink.cli.printing import tell
from ualink.cli.usage import explain
from ualink.pcap.files.outputs import replacing
from ualink.pcap.reports.filters import Filter
from ualink.pcap.viewer.collecting import Collection
from ualink.pcap.viewer.limits import count_flits
from ualink.pcap.viewer.page import write_page
from ualink.pcap.viewer.window import Window
from ualink.protocol.wording import counted

_EXAMPLES = "view run.pcapng -o run.html", "view run.pcapng --from 1us --to 2us -o part.html"
_NOTE = (
    "--from, --to, --dir and --tap choose what goes on the page. "
    "The other filters only fill in its filter box."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    common.add_out(parser, "PAGE.html", "the page to write", required=True)
    add_filter_arguments(parser)
    explain(parser, _EXAMPLES, note=_NOTE)


def run(arguments: argparse.Namespace) -> int:
    wanted, keys = filter_of(arguments), keys_of(arguments)
    window = Window(wanted.since, wanted.until, wanted.way, wanted.tap)
    with replacing(arguments.out, arguments.file, ".html", ".htm") as draft:
        if arguments.file.is_file():  # A pipe cannot be read twice.
            with redirect_stderr(io.StringIO()):  # The second reading gives the same remarks.
                count_flits(records_of(arguments, keys), window)
        collection = Collection(wanted.vouched(records_of(arguments, keys)), window, keys)
        write_page(collection, arguments.file.name, draft, _terms_of(wanted))
    count = collection.tables.transactions.count
    tell(f"Wrote {arguments.out}: {counted(count, 'transaction')}.")
    return 0


def _terms_of(wanted: Filter) -> str:
    terms = {
        "id": [*map(str, wanted.ids)],
        "tag": [*map(hex, wanted.tags)],
        "addr": [f"{each.start:#x}-{each.stop - 1:#x}" for each in wanted.addresses],
        "cmd": [*map(hex, wanted.commands)],
        "status": [str(int(each)) for each in wanted.statuses],
    }
    return " ".join(f"{name}:{','.join(values)}" for name, values in terms.items() if values)
