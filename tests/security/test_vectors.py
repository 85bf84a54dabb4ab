"""The primitives against NIST's published vectors, and one transaction worked out in full."""

from dataclasses import replace

import pytest
from Crypto.Cipher import AES

from ualink.protocol.security import Mode, Profile, SecurityBlock
from ualink.protocol.security.cipher import Cipher
from ualink.protocol.security.primitives import gcm, kmac256
from ualink.protocol.security.terms import Key
from ualink.protocol.tl import ResponsePart
from ualink.protocol.upli import Payload, Request

# CAVP, gcmEncryptExtIV256.rsp: key, IV, plaintext, AAD, ciphertext and tag.
GCM = [
    (
        "92e11dcdaa866f5ce790fd24501f92509aacf4cb8b1339d50c9c1240935dd08b",
        "ac93a1a6145299bde902f21a",
        "2d71bcfa914e4ac045b2aa60955fad24",
        "1e0889016f67601c8ebea4943bc23ad6",
        "8995ae2e6df3dbf96fac7b7137bae67f",
        "eca5aa77d51d4a0a14d9c51e1da474ab",
    ),
    (
        "24501ad384e473963d476edcfe08205237acfd49b5b8f33857f8114e863fec7f",
        "9ff18563b978ec281b3f2794",
        "27f348f9cdc0c5bd5e66b1ccb63ad920ff2219d14e8d631b3872265cf117ee86"
        "757accb158bd9abb3868fdc0d0b074b5f01b2c",
        "adb5ec720ccf9898500028bf34afccbcaca126ef",
        "eb7cb754c824e8d96f7c6d9b76c7d26fb874ffbf1d65c6f64a698d839b0b0614"
        "5dae82057ad55994cf59ad7f67c0fa5e85fab8",
        "bc95c532fecc594c36d1550286a7a3f0",
    ),
]
# SP 800-185, KMAC samples 4 and 5: the length of the data, the customisation and the output.
KMAC = [
    (
        4,
        b"My Tagged Application",
        "20c570c31346f703c9ac36c61c03cb64c3970d0cfc787e9b79599d273a68d2f7"
        "f69d4cc3de9d104a351689f27cf6f5951f0103f33f4f24871024d9c27773a8dd",
    ),
    (
        200,
        b"",
        "75358cf39e41494e949707927cee0af20a3ff553904c86b08f21cc414bcfd691"
        "589d27cf5e15369cbbff8b9a4c2eb17800855d0235ff635da82533ec6b759b69",
    ),
]
MASTER = bytes(range(32))
READ = Request(3, 0x123456789AC0, 15, attr=0xFF, src=1, dst=31, tag=0x2A5)


@pytest.mark.parametrize("vector", GCM, ids=["one block", "a partial block"])
def test_gcm_gives_nists_ciphertext_and_tag(vector):
    key, iv, plain, aad, sealed, tag = map(bytes.fromhex, vector)
    assert gcm(key, iv, aad, plain) == (sealed, tag)
    assert gcm(key, iv, b"", sealed)[0] == plain  # A receiver decrypts in this way.


@pytest.mark.parametrize(("size", "customisation", "output"), KMAC, ids=["sample 4", "sample 5"])
def test_kmac_gives_nists_output(size, customisation, output):
    assert kmac256(bytes(range(0x40, 0x60)), bytes(range(size)), 64, customisation).hex() == output


def test_the_worked_example_step_by_step():
    profile = Profile()
    key = profile.stream_key(MASTER, 0, 0)
    assert key.hex() == "5c4ef4e34dd8fc4ec8e82ad658fd8d5439bab24bdb2e63b65c407340c28de75f"
    assert profile.iv(1).hex() == "000000000000000000000001"
    assert profile.aad(READ).hex() == "00ffcfe059d14800e0830000"
    sealed, _ = gcm(key, profile.iv(1), profile.aad(READ), bytes.fromhex("b026a502") + bytes(12))
    assert sealed.hex() == "1ea6bb74fac752d9c1297505ce6ddf3d"


def test_the_worked_example_is_a_blocks_second_request():
    block = SecurityBlock(1)
    block.keys("tx", 31).load(0, MASTER)
    block.keys("tx", 31).derive()
    block.send(READ)
    block.send(READ)
    sealed = block.outgoing[1]
    assert (sealed.addr, sealed.tag, sealed.auth_tag) == (0x1234567A9878, 0x4BB, 0xFD7DC28178AD37F2)


def test_the_context_is_the_epoch_and_then_two_bits_of_stream():
    fixed = bytes.fromhex("00000001") + MASTER + bytes.fromhex("000000000000000406")
    assert Profile().stream_key(MASTER, 0x101, 2) == kmac256(bytes(132), fixed, 32, b"KDF")


def little(value, size):
    return value.to_bytes(size, "little")


def a_write(addr, tag, beats):
    head = little(addr >> 2 & 0xFFFF | tag << 16, 4)
    blocks = [little(enables, 12) + little(data, 64) for data, enables, _ in beats]
    return head + blocks[0] + bytes(4) + blocks[1]


BEATS = [Payload(3**300, 0xF0F0 << 48), Payload(7**170, 0x00FF)]
FULL = [Payload(beat.data) for beat in BEATS]
IDS = {"src": 1, "dst": 2, "tag": 0x123}
# Each has its AAD, and its message as a function, written out from Tables 9-13 to 9-23.
TABLES = {
    "Write": (
        Request(0x28, 0x4_0030, 5, 1, data=BEATS, **IDS),
        "0000051a0000000048800000" + "00000000" + "03000000",
        lambda t: a_write(t.addr, t.tag, t.data),
    ),
    "WriteFull": (
        Request(0x29, 0x40, 31, 1, data=FULL, **IDS),
        "00005f0a0000000048800000" + "00000000" + "03000000",
        lambda t: (
            little(t.addr >> 2 | t.tag << 16, 16) + b"".join(little(b.data, 64) for b in t.data)
        ),
    ),
    "Read Response": (
        ResponsePart(2, data=FULL, **IDS),
        "90040800" + "93040800",
        lambda t: little(t.tag, 16) + b"".join(little(b.data, 64) for b in t.data),
    ),
    "Write Response": (ResponsePart(3, **IDS), "23400000", lambda t: little(t.tag, 16)),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_transaction_is_one_gcm_operation_on_the_tables_bytes(name):
    plain, aad, message_of = TABLES[name]
    library = AES.new(MASTER, AES.MODE_GCM, nonce=bytes(12))
    expected, tag = library.update(bytes.fromhex(aad)).encrypt_and_digest(message_of(plain))
    sealed = Cipher(Profile(), Key(MASTER), bytes(12)).seal(plain, Mode.INTEGRITY)
    assert little(sealed.auth_tag, 8) == tag[:8]

    # The padding's ciphertext is not sent.
    mask = replace(plain, tag=0x7FF, data=[Payload(2**512 - 1)] * len(plain.data))
    if isinstance(mask, Request):
        mask.addr = 0x3FFFC
    assert message_of(sealed) == bytes(map(int.__and__, expected, message_of(mask)))
