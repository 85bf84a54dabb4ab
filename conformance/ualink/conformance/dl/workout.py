"""A little of everything, to show that a link still works after what a case has done to it."""

from ualink.conformance.dl.bench import DlBench
from ualink.conformance.dl.scenes import Bench
from ualink.protocol.dl import Kind
from ualink.protocol.dl.messages import CHANNELS, TL_CHANNEL, UART_CHANNEL


async def work_out(bench: Bench, channels: tuple[int, ...] = CHANNELS) -> None:
    """Questions, and data each way on these channels. The partner must know them to be online."""
    await bench.dl.converse(kinds=(Kind.DEVICE_ID, Kind.PORT_NUMBER))
    if TL_CHANNEL in channels and isinstance(bench, DlBench):
        await bench.exercise(6)
    if UART_CHANNEL in channels and bench.has_hook("uart_write") and bench.has_hook("uart_read"):
        await _a_dword_each_way(bench)


async def _a_dword_each_way(bench: Bench) -> None:
    dl, uart = bench.dl, bench.dl.partner.uart
    ours, theirs = (bench.random.getrandbits(32) for _ in range(2))
    # A design may forget its credit while the channel is offline.
    if update := uart.credit_update():
        dl.partner.messenger.dictated.append(update)
    uart.write([ours])
    since, has_written = len(dl.uart_data), False
    read: list[int] = []
    end = dl.checker.context.running + dl.checker.context.allowances.patience + 2 * dl.latency
    while not (ours in read and theirs in dl.uart_data[since:]):
        if dl.checker.context.running > end or not dl.is_sending:
            break
        has_written = has_written or await dl.hook("uart_write", [theirs])
        read += await dl.hook("uart_read", 4)
        await dl.flits(2)
    sent = dl.uart_data[since:]
    bench.expect("DL.uart-send-when-able", sent, "UART data, for which it has credit", "none")
    for wanted, found, where in ([theirs], sent[-1:], "sent by it"), ([ours], read, "read from it"):
        actual = ", ".join(map(hex, found)) or "nothing"
        bench.expect("DL.uart-data-intact", found == wanted, f"{wanted[0]:#x} {where}", actual)
