"""How UALinkSec changes a link, which holds no keys (5.1.1, 9.5.14)."""

from collections.abc import Sequence
from dataclasses import replace

from ualink.protocol.security import Security
from ualink.protocol.tl import StreamConfig
from ualink.protocol.tl.models import Grant, LinkEnd, Packing, TransactionLayer

_UNCOMPRESSED = Packing(compress_requests=0, compress_responses=0)
"""A compressed Response lacks the source ID that picks its key, and few encrypted addresses look
aligned."""


class FramingLayer(TransactionLayer):
    """A TL whose ports may differ, since those of a Switch may serve different virtual pods."""

    def __init__(
        self, config: StreamConfig, grant: Grant, security: Sequence[Security | None]
    ) -> None:
        """`security` has an entry for each port."""
        super().__init__(config, len(security), grant)
        in_the_clear = self._new_end

        def new_end(port: int) -> LinkEnd:
            if not (own := security[port]):
                return in_the_clear(port)
            secured = replace(config, auth=config.auth or own.has_auth_tags, encrypted=True)
            return LinkEnd(secured, grant, _UNCOMPRESSED, port=port, seed=port)

        self._new_end = new_end
        self.ends = [new_end(port) if security[port] else end for port, end in enumerate(self.ends)]
