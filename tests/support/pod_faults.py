"""For each rule that the pod controller judges, a pod of four accelerators that breaks it."""

from ualink.protocol.switch import Route, SwitchPort

TWO_PLANES = "stations = 2\n"
_HALF_SECURED = 'accelerators = 4\n[[security]]\nmode = "integrity"\naccelerators = [0, 1]\n'
IN_FILES = {
    "UPLI.pod-max-1024": "ids = [0, 1, 2, 1024]",
    "UPLI.pod-acc-id-unique": "ids = [5, 6, 7, 5]",
    "MGMT.controller-assigns-ids": "ids = [0, 1, 2]",
    "MGMT.accelerator-in-one-vpod": "virtual_pods = [[0, 1], [1, 2]]",
    "RAS.vpod-whole-nodes": "per_node = 2\nvirtual_pods = [[0, 1, 2]]",
    "UPLI.station-link-widths": 'devices."switch 0".bifurcation = "x3"',
    "UPLI.pod-same-bifurcation": 'devices."accelerator 2".bifurcation = "x2"',
    "UPLI.pod-equal-port-count": 'devices."accelerator 2".stations = [0, 1]',
    "UPLI.station-numbers-contiguous": TWO_PLANES + 'devices."accelerator 2".stations = [0, 2]',
    "UPLI.pod-physical-radix-enough": "switch.ports = 3",
    "UPLI.pod-physical-radix-exact": "switch.ports = 5",
    "UPLI.pod-physical-switch-split": 'accelerators = 3\nbifurcation = "x2"\nswitch.ports = 6',
    "UPLI.pod-switch-count": TWO_PLANES + "switch.planes = 1",
    "SW.table-size": "switch.table_entries = 15",
    "UPLI.pod-one-link-per-switch-and-acc": 'cables."accelerator 1 port 0" = "none"',
    "UPLI.pod-link-between-two-devices": "switch.ports = 6\n"
    'cables."switch 0 port 4" = "switch 0 port 5"',
    "SW.no-switch-to-switch-links": TWO_PLANES
    + 'switch.ports = 5\ncables."switch 0 port 4" = "switch 1 port 4"',
    "SEC.cc-separate-pods": _HALF_SECURED,
    "UPLI.vpod-same-security": _HALF_SECURED
    + '[[security]]\nmode = "encryption"\naccelerators = [2, 3]',
}
# With the virtual pods [0, 1] and [2], station 0 gets this entry for this ID.
IN_TABLES = {
    "MGMT.controller-sets-up-routes": (1, Route(SwitchPort(2))),
    "MGMT.controller-tears-down-routes": (2, Route(SwitchPort(2))),
    "MGMT.unassigned-accelerator-unrouted": (3, Route(SwitchPort(3))),
}
