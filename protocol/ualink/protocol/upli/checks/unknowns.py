"""X and Z, as a four-state simulator shows them. They matter only where a receiver would look."""

from ualink.protocol.upli.checks.context import Context
from ualink.protocol.upli.lanes import bits_of
from ualink.protocol.upli.signals import (
    CREDIT_PARITY,
    CREDIT_VLD,
    CREDIT_VLD_PARITY,
    HANDSHAKE,
    INIT_DONE_LSB,
    ORIG_DATA,
    PARITY_GROUPS,
    PINS,
    PORTS_IN_MASK,
    SENT_BY,
    VLD,
    VLD_PARITY,
    Side,
    credit_return,
)

UNKNOWN_RULE = "UPLI.no-unknown-values"


def without_unknowns(side: Side, pins: int, unknown: int) -> int:
    """Pins that read 0 where they are unknown, with good parity wherever it cannot be told."""
    for group, bit in PARITY_GROUPS[side]:
        if unknown & group and (pins & group).bit_count() & 1:
            pins ^= bit
    return pins


def check_unknowns(context: Context, side: Side, pins: int, unknown: int, in_reset: bool) -> None:
    """`in_reset` is for the last cycle of a reset, by whose end the controls must be low."""
    in_use = (1 << context.config.ports) - 1
    wrong = unknown & (
        _cleared_by_reset(side, in_use) if in_reset else _meaningful(side, pins, in_use)
    )
    for group, bit in PARITY_GROUPS[side] if wrong else ():
        if unknown & group & ~bit:  # Parity over a value that may be unknown is unknown too.
            wrong &= ~bit
    if wrong:
        names = [
            name + f" (bits {field.of(wrong):#x})" * (field.bits > 1)
            for name, field in PINS[side].fields.items()
            if field.of(wrong)
        ]
        when = "in the last cycle of reset" if in_reset else "wherever a receiver may use it"
        context.judge(side).fail(UNKNOWN_RULE, f"0 or 1 {when}", f"X or Z on {', '.join(names)}")


def _cleared_by_reset(side: Side, in_use: int) -> int:
    valids = [VLD << channel.lsb for channel in SENT_BY[side]]
    return HANDSHAKE + sum(valids) + sum(in_use << each.credit_lsb for each in SENT_BY[side.peer])


def _meaningful(side: Side, pins: int, in_use: int) -> int:
    """Read data is left out, since only its Request says which lanes count."""
    mask = HANDSHAKE
    for channel in SENT_BY[side.peer]:
        word = in_use | CREDIT_VLD_PARITY | in_use << INIT_DONE_LSB
        for port in PORTS_IN_MASK[pins >> channel.credit_lsb & CREDIT_VLD & in_use]:
            word |= credit_return(port, pool=1, vc=3, count=4) | CREDIT_PARITY
        mask |= word << channel.credit_lsb
    for channel in SENT_BY[side]:
        word, fields = VLD | VLD_PARITY | channel.auth_tag_mask, channel.layout.fields
        beat = pins >> channel.lsb
        if beat & VLD:
            word = channel.word_mask & ~(fields["data"].mask if channel.has_data else 0)
            if channel is ORIG_DATA and not fields["poisoned"].of(beat):
                word |= bits_of(fields["enables"].of(beat)) << fields["data"].lsb
        mask |= word << channel.lsb
    return mask
