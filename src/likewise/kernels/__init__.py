"""The Numba loops: arrays in, arrays out, no ids."""
