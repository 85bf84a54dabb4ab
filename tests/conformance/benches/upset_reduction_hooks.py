"""The hooks of `ual_reduction_switch`, with `upsets.sv` bound to its core."""

from ualink.rtl_models.reduction import hooks
from ualink.rtl_models.switch import core_hooks


class Hooks(hooks.Hooks, core_hooks.Hooks):
    pass
