"""UALinkSec traffic across a design that holds no keys: a TL, a station or a Switch (9.5.14)."""
