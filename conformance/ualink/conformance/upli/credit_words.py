"""A cycle's credit returns, in words."""

from ualink.protocol.upli.signals import CREDIT_WORD, SENT_BY, Side, returns_in


def credits_returned_by(side: Side, pins: int) -> list[str]:
    returned = []
    for channel in SENT_BY[side.peer]:
        for port, pool, vc, count in returns_in(pins >> channel.credit_lsb & CREDIT_WORD):
            returned.append(f"{count} x {channel.name} credit (port {port}, VC {vc}, Pool {pool})")
    return returned
