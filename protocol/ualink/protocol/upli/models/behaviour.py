"""The choices that UPLI leaves to each side. All are legal, as long as some credit is granted."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Behaviour:
    """The default is prompt, generous and tidy. Delays are in cycles; a pair is a random range."""

    request_delay: int = 0
    """From the end of reset to this side's ClkReq."""
    ack_delay: int = 0
    waits_for_originator: bool = False
    """A Completer raises CompClkReq only once the Originator's direction is connected."""
    settle: int = 4
    """From the acknowledge to the first credit, and from CreditInitDone to the first beat."""

    pool_credits: int = 32
    """For each port and channel. A data channel that gets any gets at least `longest_burst`."""
    vc_credits: int = 0
    """Likewise, for each VC."""
    grant_batch: int = 4
    """The most initial credits in one return, from 1 to 4."""
    refund_delay: tuple[int, int] = (0, 0)
    refund_batch: int = 1
    """Refunds wait a little, to go up to four at a time."""
    pool_chance: float = 0.5
    """Of paying with a pool credit while a VC credit would do too."""

    idle_chance: float = 0.0
    """Of letting a slot pass in which a transfer could start."""
    phases: tuple[int, int] = (0, 0)
    """The TDM offsets of this side's rotations: Req alone, or WrRsp and RdRsp."""
    junk_fields: bool = False
    """Random values on an idle channel's fields, other than AuthTag."""
    junk_credit_fields: bool = False

    max_open: int = 2048
    """An Originator's open Requests on each port."""
    reads_during_bursts: bool = False

    response_delay: tuple[int, int] = (0, 0)
    """Responses overtake each other when their delays differ."""
    single_beat_chance: float = 0.0
    """Of answering a Read in single-beat mode, with its offsets shuffled."""

    longest_burst: int = 4
    """That this side grants credits for. It must then ask for none that is longer."""
