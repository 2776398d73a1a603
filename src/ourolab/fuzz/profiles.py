"""Profiles that are well formed and untrue, so that a program runs what it was told is cold."""

import struct
from pathlib import Path
from random import Random

from ourocc.opt.profile.format import SITE_WORDS, hash_words, read_profile


def falsify(path: Path) -> None:
    """Give each function random counts, and each indirect call random callees."""
    data = path.read_bytes()
    random, records = Random(len(data)), read_profile(data).records
    seen = [site[1] for record in records.values() for site in record.sites]

    def count() -> int:
        return random.choice([0, 0, 1, random.getrandbits(12), random.getrandbits(64)])

    counters: list[int] = []
    sites: list[int] = []
    for record in records.values():
        has_run = random.random() < 0.8
        counters += [count() * has_run for _ in record.counters]
        for site in record.sites:
            callees = [random.choice(random.choice([site[1::2], seen, [*records]])) for _ in "ab"]
            sites += [count(), callees[0], random.getrandbits(20), callees[1], count()]
            sites += [0] * (SITE_WORDS - 5)
    words = list(struct.unpack(f"<{len(data) // 8}Q", data))
    words[len(words) - len(counters) - len(sites) :] = counters + sites
    words[1] = hash_words(words[2:])
    path.write_bytes(struct.pack(f"<{len(words)}Q", *words))
