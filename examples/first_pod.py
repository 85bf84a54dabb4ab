"""Four accelerators each greet a neighbour, read the greeting back, and take a ticket."""

from ualink.emulation import Accelerator, Emulation, Pod


async def program(acc: Accelerator) -> tuple[bytes, int]:
    neighbour = acc.peers[acc.rank - 1]
    await acc.write(neighbour, 0x10FB, b"hello from %d" % acc.id)
    greeting = await acc.read(neighbour, 0x10FB, 12)
    ticket = await acc.fetch_add(0, 0x2000, 1)
    return greeting, ticket


pod = Pod(accelerators=4)
for number, (greeting, ticket) in Emulation(pod).run(program).items():
    print(f"accelerator {number} read {greeting.decode()!r} and took ticket {ticket}")
