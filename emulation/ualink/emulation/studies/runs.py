"""A pod with its ranks and its faults, and a run on it that outlasts those."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from ualink.emulation.accelerator import Accelerator
from ualink.emulation.controller import Entry, PodController
from ualink.emulation.emulation import Emulation
from ualink.emulation.errors import AccessError, PodError, ProgramError
from ualink.emulation.podfile.tables import PodFile
from ualink.protocol import UsageError
from ualink.protocol.security import Security
from ualink.protocol.upli.encodings import IDS, PORTS_BY_BIFURCATION

UALINK = "UALink 1.0"
_Result = TypeVar("_Result")


class Mishap(NamedTuple):
    accelerator: int
    link: int
    share: float
    """Of its rate that is left. With 0 it is cut."""
    at_ns: float = 0


@dataclass(frozen=True)
class Scene:
    name: str
    file: PodFile
    ranks: tuple[int, ...]
    among: tuple[int, ...] | None
    """The same, unless they are a whole virtual pod."""
    warnings: Sequence[str]
    is_hierarchical: bool = True
    mishaps: Sequence[Mishap] = ()
    security: Security | None = None
    """Of its ranks."""

    @classmethod
    def of(cls, name: str, file: PodFile, ranks: int | None = None, **options: Any) -> "Scene":
        """The first so many accelerators, of the first virtual pod if there are any."""
        try:
            controller = PodController(file)
        except PodError as error:
            error.args = ("\n".join(f"{name}: {line}" for line in str(error).splitlines()),)
            raise
        peers = (controller.pod.virtual_pods or (controller.ids,))[0]
        if ranks and ranks > len(peers):
            where = "the first virtual pod of " * bool(file.virtual_pods) + name
            raise UsageError(
                f"{where} has {len(peers):,} accelerators, too few for {ranks:,} ranks"
            )
        among = peers[:ranks] if ranks and ranks < len(peers) else None
        options["security"] = controller.pod.security.get(peers[0])
        warnings = [*controller.warnings]
        if controller.pod.security and not options["security"]:
            warnings.append("the figures are of the first virtual pod, which is not secured")
        return cls(name, file, among or peers, among, warnings, **options)

    def label(self, algorithm: str) -> str:
        """What its figures are of."""
        if self.file.kind != "ualink":
            return "a topology with rates, and not its vendor's protocol"
        if self.file.accelerators > IDS:
            return "a what-if, since UALink 1.0 has no IDs and so no wire format for so many"
        if self.security:
            return (
                f"UALinkSec ({self.security.mode}) as a cost on the wire, with no time for ciphers"
            )
        is_ours = algorithm == "in-switch"
        return (
            "in-switch reduction is our extension, and no part of UALink 1.0" if is_ours else UALINK
        )


class Bench:
    def __init__(self, scene: Scene, *, timing_only: bool, traced: bool = False) -> None:
        self._scene, self._earlier_payload, self._lost_share = scene, 0, 0.0
        self.emulation = emulation = Emulation(scene.file, timing_only=timing_only, traced=traced)
        ports = PORTS_BY_BIFURCATION[emulation.pod.bifurcation]
        for number, index, share, at_ns in scene.mishaps:
            if number not in emulation.pod.accelerators:
                raise UsageError(f"{scene.name} has no accelerator {number}")
            try:
                link = emulation.link(number, *divmod(index, ports))
            except UsageError:
                raise UsageError(
                    f"accelerator {number} of {scene.name} has no link {index}"
                ) from None
            link.slow(share, at_ns=at_ns) if share else link.cut(at_ns=at_ns)

    def run(
        self, program: Callable[[Accelerator], Awaitable[_Result]]
    ) -> tuple[float, list[_Result]]:
        """Where a link fails, the pod recovers and all start again. The time includes that."""
        emulation, start = self.emulation, self.emulation.time_ps
        attempts_left = len(self._scene.mishaps)
        while True:
            try:
                lost = emulation.time_ps - start
                self._earlier_payload += self.payload_bytes
                results = emulation.run(dict.fromkeys(self._scene.ranks, program), spin_limit=None)
                self._lost_share = lost and lost / (emulation.time_ps - start)
                return (emulation.time_ps - start) / 1000, list(results.values())
            except ProgramError as error:
                if isinstance(error.__cause__, UsageError):
                    raise error.__cause__ from None
                if not (isinstance(error.__cause__, AccessError) and attempts_left):
                    raise
            attempts_left -= 1
            emulation.recover()

    @property
    def payload_bytes(self) -> int:
        """Of the latest attempt."""
        return sum(map(self.emulation.payload_bytes, self._scene.ranks)) - self._earlier_payload

    def findings(self, algorithm: str) -> dict[str, Any]:
        usage = self.emulation.usage()
        if self._lost_share > 0.5:
            words = f"a failure and its recovery take {self._lost_share:.0%} of the time"
            usage = usage._replace(limit="recovery", bottleneck=words)
        events = [*self.emulation.controller.log]
        events += [
            Entry(at_ns, f"too late to change link {index} of accelerator {number}")
            for number, index, _, at_ns in self._scene.mishaps
            if 1000 * at_ns > self.emulation.time_ps
        ]
        shares = [each.share for each in usage.links] or [0]
        return {
            "payload_bytes_sent_per_rank": round(self.payload_bytes / len(self._scene.ranks)),
            "link_use_peak": shares[0],
            "link_use_mean": sum(shares) / len(shares),
            "limit": usage.limit,
            "bottleneck": usage.bottleneck,
            "model": self._scene.label(algorithm),
            "events": [entry._asdict() for entry in events],
        }
