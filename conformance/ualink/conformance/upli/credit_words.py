"""A cycle's credit returns, in words."""

from ualink.protocol.upli.signals import CREDIT_VLD, PORTS_IN_MASK, SENT_BY, Side, returned_credits


def credits_returned_by(side: Side, pins: int) -> list[str]:
    returned = []
    for channel in SENT_BY[side.peer]:
        word = pins >> channel.credit_lsb
        for port in PORTS_IN_MASK[word & CREDIT_VLD]:
            pool, vc, count = returned_credits(word, port)
            returned.append(f"{count} x {channel.name} credit (port {port}, VC {vc}, Pool {pool})")
    return returned
