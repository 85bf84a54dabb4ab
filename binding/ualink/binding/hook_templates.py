"""The hooks files that `ualink init` drafts, for the roles that cannot run without one."""

from ualink.binding.description import Role

UNWRITTEN = "write this hook"
"""What a template's method raises."""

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

_COMMANDS = '''
    def configure(self, ports, accelerator_id):
        """Called in reset. {who} must take this ID{rest}."""

    async def issue(self, {which}number, *, cmd, dst, addr, size, data, vc, **others):
        """Hand the design a read (cmd 0x03) or a write (0x28) of `size` bytes.

        Return once the design has taken it.
        """
        raise NotImplementedError("write this hook")

    async def completion(self{which_alone}):
        """Wait for a command to end, and return (number, status, bytes read, poisoned)."""
        raise NotImplementedError("write this hook")
'''
_ROUTES = '''
    async def set_route(self, station, dst, egress_station, egress_port, deny):
        """Write entry `dst` of a station's table. Bit p of `deny` denies ingress port p."""
        raise NotImplementedError("write this hook")
'''
_ENGINE = '''
    async def set_engine_id(self, id):
        """Give the engine of our reduction extension its accelerator ID."""
        raise NotImplementedError("write this hook")

    async def route_to_engine(self, station, dst, deny):
        """Point entry `dst` of a station's table at that station's port of the engine."""
        raise NotImplementedError("write this hook")

    async def set_group(self, group, members, size, atomics):
        """Write a group's entry. Each member is (id, station, base). With none, remove it."""
        raise NotImplementedError("write this hook")
'''
_KEYS = '''
    def configure(self, ports, accelerator_id):
        """Called in reset. This copy of the design must take this ID, if it has a use for one."""
        raise NotImplementedError("write this hook")

    async def set_mode(self, mode):
        """It is "off", "encryption" or "integrity"."""
        raise NotImplementedError("write this hook")

    async def load_key(self, direction, peer, slot, key, active):
        """Put 32 bytes in slot 0 or 1 of "tx" or "rx", as valid. With None, make it invalid.

        key[0] is the first byte that the KDF takes. If `active`, make the slot the active one.
        """
        raise NotImplementedError("write this hook")

    async def set_thresholds(self, direction, peer, derived, master):
        """When a stream key and the master key expire. None is not configured."""
        raise NotImplementedError("write this hook")

    async def derive(self, direction, peer):
        """Start the first key derivation, and wait for its end."""
        raise NotImplementedError("write this hook")

    async def enable(self, direction):
        """Let traffic through."""
        raise NotImplementedError("write this hook")

    async def security_events(self):
        """Each (kind, peer) since the last call: integrity, expired, stale, invalid or timeout."""
        raise NotImplementedError("write this hook")

    # More cases run with key_state, set_count, act_as, lock and is_locked: see docs/security.md.
'''
_OF_AN_ORIGINATOR = _COMMANDS.format(
    who="The design", rest=", unless the description fixes one", which="", which_alone=""
)
_OF_A_POD = _COMMANDS.format(
    who="Accelerator n", rest=" plus n", which="accelerator, ", which_alone=", accelerator"
)

TEMPLATES = {
    Role.ORIGINATOR: _HEAD + _OF_AN_ORIGINATOR,
    Role.SWITCH_CORE: _HEAD + _ROUTES,
    Role.SWITCH: _HEAD + _ROUTES,
    Role.POD: _HEAD + _ROUTES + _OF_A_POD,
    Role.REDUCTION: _HEAD + _ROUTES + _ENGINE,
    Role.SECURITY: _HEAD + _KEYS,
}
