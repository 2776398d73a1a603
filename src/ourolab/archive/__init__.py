"""Building packages from Debian's archive, with ourocc as the only C compiler."""
