"""The hooks files that `ualink init` drafts, for the roles that cannot run without one."""

from ualink.binding.description import Role

_HEAD = '''"""Works the design's ports that are not UPLI, clock or reset.

pins["name"] reads one, pins["name"] = value drives one, and `await pins.cycle()` waits for an edge.
"""


class Hooks:
    def __init__(self, pins):
        """Every reset makes a new one."""
        self.pins = pins

    async def initialise(self):
        """Whatever software must do after a reset."""
'''

TEMPLATES = {
    Role.ORIGINATOR: _HEAD
    + '''
    def configure(self, ports, accelerator_id):
        """Called in reset. The design must take this ID, unless the description fixes one."""

    async def issue(self, number, *, cmd, dst, addr, size, data, vc, **others):
        """Hand the design a read (cmd 0x03) or a write (0x28) of `size` bytes."""
        raise NotImplementedError("write this hook")

    async def completion(self):
        """Wait for a command to end, and return (number, status, bytes read, poisoned)."""
        raise NotImplementedError("write this hook")
''',
    Role.SWITCH_CORE: _HEAD
    + '''
    async def set_route(self, station, dst, egress_station, egress_port, deny):
        """Write entry `dst` of a station's table. Bit p of `deny` denies ingress port p."""
        raise NotImplementedError("write this hook")
''',
}
