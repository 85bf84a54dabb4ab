"""The role `security`: three copies of a UALinkSec block, with the suite as the fabric."""
