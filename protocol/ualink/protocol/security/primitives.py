"""The two primitives, both pycryptodome's."""

TAG_BYTES = 8


def gcm(key: bytes, iv: bytes, aad: bytes, message: bytes) -> tuple[bytes, bytes]:
    """The message under AES-256-GCM's keystream, and the whole 16-byte tag of that."""
    from Crypto.Cipher import AES

    cipher = AES.new(key, AES.MODE_GCM, nonce=iv)
    cipher.update(aad)
    return cipher.encrypt_and_digest(message)


def kmac256(key: bytes, data: bytes, length: int, customisation: bytes) -> bytes:
    from Crypto.Hash import KMAC256

    return KMAC256.new(key=key, data=data, mac_len=length, custom=customisation).digest()
