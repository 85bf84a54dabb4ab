"""A user's security block, from its first draft to a failure's report."""

import tomllib
from itertools import cycle

import pytest

from support.descriptions import edited
from support.runs import broken, conform, summary
from ualink import rtl_models
from ualink.binding import DescriptionError, load_description
from ualink.cli.main import main
from ualink.conformance.design import open_design
from ualink.protocol.security.checks.exact import PROFILE_RULES

FIXTURE = rtl_models.DESCRIPTIONS["security"].parent
OURS = 'profile = "ours"'
PROFILE = "from ualink.protocol.security import Profile\nPROFILE = Profile({})\n"


def test_a_draft_tells_ciphertext_from_plaintext(tmp_path):
    out, files = tmp_path / "mine.toml", str(FIXTURE / "security.f")
    arguments = "--role", "security", "--top", "ual_security", "-f", files, "-o", str(out)
    assert main(["init", *arguments]) == 0
    drafted = load_description(out)
    assert [each.binding.inputs for each in drafted.interfaces] == [
        f"{table}_i." for table in ("originator", "egress", "ingress", "completer")
    ]
    assert not drafted.security.profile
    notices = []
    open_design(str(out), tell=notices.append)
    assert [each.endswith("is still to be written") for each in notices] == [True] * 7


def test_a_draft_does_not_guess_if_the_names_do_not_tell(tmp_path):
    ports = [f"{side}_{way}" for side in ("enc_in", "enc_out", "dec_in", "dec_out") for way in "io"]
    kinds = cycle(["input orig_t", "output comp_t", "input comp_t", "output orig_t"])
    header = ", ".join(f"{kind} {port}" for kind, port in zip(kinds, ports, strict=False))
    rtl = f"module mine import ual_upli_pkg::*; (input clk, rst_n, {header}); endmodule"
    (tmp_path / "mine.sv").write_text(rtl)
    files = str(FIXTURE.parent / "upli/ual_upli_pkg.sv"), str(tmp_path / "mine.sv")
    main(["init", "--role", "security", "--top", "mine", *files, "-o", str(tmp_path / "mine.toml")])
    drafted = tomllib.loads((tmp_path / "mine.toml").read_text("utf-8"))
    assert drafted["egress"] == drafted["completer"] == {"inputs": "?", "outputs": "?"}


def test_exchanged_tables_are_one_mistake(tmp_path):
    swaps = ("[egress]", "[x]"), ("[ingress]", "[egress]"), ("[x]", "[ingress]")
    with pytest.raises(DescriptionError, match=r"^.*are the wrong way round.*$"):
        open_design(str(edited(tmp_path, *swaps, design="security")))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (OURS, 'profile = "acme"', 'a profile is "ours" or a .py file'),
        (OURS, 'profile = "lost.py"', "security.profile.*lost.py"),
        (OURS, 'profile = "wrong.py"', "iv_order is 'big' or 'little'"),
        (OURS, 'profile = "text.py"', r"text.py:2: .*kdf_label is of the type bytes"),
        (OURS, 'profile = "method.py"', "method.py: PROFILE cannot encrypt: TypeError"),
        ('inputs = "egress_i"', 'inputs = "?"', 'egress: inputs or outputs is still "[?]"'),
        (OURS, 'profile = "empty.py"', "must set PROFILE"),
        ("tags = 2045", "tags = 8", "security.tags: 8 is outside 32 to 2048"),
        ("timeout = 3000", "timeout = 5", "key_roll_timeout: 5 is outside"),
        ("reset_cycles = 2", "accelerator_id = 3", "its ID cannot be fixed"),
        ("reset_cycles = 2", 'bifurcations = ["x2"]', "tested on one port"),
        ('hooks = "', '# "', "load keys"),
    ],
)
def test_a_mistake_in_the_description_is_named(old, new, message, tmp_path):
    (tmp_path / "wrong.py").write_text(PROFILE.format('iv_order="middle"'))
    (tmp_path / "text.py").write_text(PROFILE.format('kdf_label="label"'))
    (tmp_path / "method.py").write_text(
        PROFILE.format("") + "object.__setattr__(PROFILE, 'iv', lambda count: 'text')"
    )
    (tmp_path / "empty.py").write_text("")
    with pytest.raises(DescriptionError, match=message):
        load_description(edited(tmp_path, (old, new), design="security"))


@pytest.mark.rtl
def test_other_ciphertext_passes_if_no_profile_is_named(tmp_path):
    results = conform("security", tmp_path, variant="own-choices", pattern="plain_protected")
    assert (results.verdict, broken(results)) == ("pass", []), summary(results)
    states = results.rule_results()
    assert {states[rule].state for rule in PROFILE_RULES} == {"not-applicable"}
    assert states["SEC.data-encrypted"].state == "passed"


@pytest.mark.rtl
def test_a_named_profile_is_held_to_and_no_file_shows_a_key(tmp_path):
    """The hooks and the profile write down each key that they see."""
    keys, out = tmp_path / "keys.txt", tmp_path / "out"
    note = f"print(key.hex(), file=open({str(keys)!r}, 'a'))"
    (tmp_path / "mine.py").write_text(
        "from ualink.protocol.security import Profile\n"
        "class Mine(Profile):\n"
        "    def stream_key(self, *inputs):\n"
        "        key = super().stream_key(*inputs)\n"
        f"        {note}\n"
        "        return key\n"
        "PROFILE = Mine(iv_order='little')\n"
    )
    (tmp_path / "hooks.py").write_text(
        "from ualink.rtl_models.security import hooks\n"
        "class Hooks(hooks.Hooks):\n"
        "    async def load_key(self, direction, peer, slot, key, active):\n"
        f"        {note}\n"
        "        await super().load_key(direction, peer, slot, key, active)\n"
    )
    swaps = (OURS, 'profile = "mine.py"'), (str(FIXTURE / "hooks.py"), "hooks.py")
    design = edited(tmp_path, *swaps, design="security")
    results = conform(design, out, pattern="plain_protected", captures=True)
    assert broken(results) == ["SEC.iv-format"], summary(results)
    (out / "summary.txt").write_text(summary(results), "utf-8")
    seen = {bytes.fromhex(line) for line in keys.read_text().split()}
    assert len(seen) > 6
    written = b"".join(file.read_bytes() for file in out.rglob("*") if file.is_file())
    for key in seen | {key[::-1] for key in seen}:
        spellings = key.hex(), key.hex().upper(), repr(key)[2:-1], str(int.from_bytes(key))
        assert not any(each in written for each in (key, *map(str.encode, spellings)))
