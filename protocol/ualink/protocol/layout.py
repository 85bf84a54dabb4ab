"""One table for each wire structure, from which every codec is made."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

from ualink.protocol.errors import UsageError

_Record = TypeVar("_Record")


@dataclass(frozen=True)
class Field:
    name: str
    """What Python calls it."""
    spec_name: str
    lsb: int
    bits: int

    @cached_property
    def mask(self) -> int:
        return (1 << self.bits) - 1 << self.lsb

    def of(self, word: int) -> int:
        return word >> self.lsb & (1 << self.bits) - 1


class Layout:
    """Fields laid end to end from bit 0, each given as (name, specification's name, width)."""

    def __init__(self, *rows: tuple[str, str, int], source: str) -> None:
        self.source = source
        self.fields: dict[str, Field] = {}
        self.bits = 0
        for name, spec_name, bits in rows:
            self.fields[name] = Field(name, spec_name, self.bits, bits)
            self.bits += bits

    def mask(self, *names: str) -> int:
        return sum(self.fields[name].mask for name in names)

    def pack(self, **values: int) -> int:
        """The readable codec. Fields that are not named are 0."""
        import bitstring

        self._refuse_misfits(values)
        top_down = [values.get(name, 0) for name in reversed(self.fields)]
        return int(bitstring.pack(self._format, *top_down).u)

    def unpack(self, word: int) -> dict[str, int]:
        import bitstring

        top_down = bitstring.Bits(u=word, length=self.bits).unpack(self._format)
        return dict(zip(self.fields, reversed(cast("list[int]", top_down)), strict=True))

    def reader(
        self, record: Callable[..., _Record], names: Sequence[str]
    ) -> Callable[[int], _Record]:
        """A fast `unpack`, which passes the named fields to `record` in order."""
        fields = [self.fields[name] for name in names]
        arguments = ", ".join(f"(word & {f.mask}) >> {f.lsb}".removesuffix(" >> 0") for f in fields)
        source = f"lambda word: record({arguments})"
        if getattr(record, "_fields", None) == names:  # A NamedTuple's own constructor is slow.
            source = f"lambda word: new(record, ({arguments},))"
        scope = {"record": record, "new": tuple.__new__}
        return cast("Callable[[int], _Record]", eval(source, scope))

    def writer(self, names: Sequence[str]) -> Callable[[Any], int]:
        """A fast `pack`, which takes the named fields from the attributes of its argument."""
        fields = [self.fields[name] for name in names]
        packed = " | ".join(f"record.{f.name} << {f.lsb}" for f in fields)
        spilled = " or ".join(f"record.{f.name} >> {f.bits}" for f in fields)

        def refuse(record: object) -> None:
            self._refuse_misfits({name: getattr(record, name) for name in names})

        source = f"lambda record: refuse(record) if {spilled} else {packed}"
        return cast("Callable[[Any], int]", eval(source, {"refuse": refuse}))

    def packer(self) -> Callable[..., int]:
        """A fast `pack`, which takes the fields by name."""
        fields = self.fields.values()
        parameters = ", ".join(f"{f.name}=0" for f in fields)
        packed = " | ".join(f"{f.name} << {f.lsb}" for f in fields)
        spilled = " or ".join(f"{f.name} >> {f.bits}" for f in fields)
        source = f"lambda *, {parameters}: refuse(locals()) if {spilled} else {packed}"
        return cast("Callable[..., int]", eval(source, {"refuse": self._refuse_misfits}))

    @property
    def _format(self) -> str:
        return ", ".join(f"u{field.bits}" for field in reversed(self.fields.values()))

    def _refuse_misfits(self, values: Mapping[str, int]) -> None:
        for name, value in values.items():
            if name not in self.fields:
                raise UsageError(f"{self.source} has no field {name!r}")
            field = self.fields[name]
            if value >> field.bits:
                raise UsageError(f"{field.spec_name} has {field.bits} bits, too few for {value:#x}")
