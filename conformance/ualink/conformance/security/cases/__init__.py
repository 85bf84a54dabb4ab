"""Cases for a security block. Only those that say so need its profile."""
