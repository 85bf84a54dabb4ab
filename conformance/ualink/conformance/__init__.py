"""The conformance suite. Run it with `ualink conform`; reuse its agents from `.upli`."""
