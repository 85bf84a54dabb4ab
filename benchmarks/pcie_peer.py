"""A peer: cocotbext-pcie's root complex, through its switch, to a memory endpoint."""

import logging

import cocotb
from cocotbext.pcie.core.device import Device
from cocotbext.pcie.core.endpoint import MemoryEndpoint
from cocotbext.pcie.core.rc import RootComplex
from cocotbext.pcie.core.switch import Switch
from workload import IN_FLIGHT, TRANSFERS_PER_ROUND, peer_rate, save

_ROUNDS = 2


@cocotb.test()
async def throughput(_: object) -> None:
    logging.disable(logging.WARNING)
    root, switch, endpoint = RootComplex(), Switch(), MemoryEndpoint()
    endpoint.add_mem_region(1 << 20)
    root.make_port().connect(switch)
    switch.make_port().connect(Device(endpoint))
    await root.enumerate()
    found = root.find_device(endpoint.pcie_id)
    await found.enable_device()
    window = found.bar_window[0]
    # A pod's program starts a whole round at once. The peer may do so too, if that suits it.
    depths = IN_FLIGHT, TRANSFERS_PER_ROUND
    save({"64": max([await peer_rate(window.write, window.read, 64, n, _ROUNDS) for n in depths])})
