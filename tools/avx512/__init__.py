"""Writes the header of AVX-512's intrinsics. In tools/, run `python -m avx512`."""
