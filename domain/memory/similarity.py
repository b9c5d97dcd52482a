"""Finding near-duplicate texts by MinHash. Texts that share most terms very likely share a band."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import lru_cache

from .terms import terms

NEAR = 0.7
"""The share of their terms that two near-copies have in common."""

# A pair at NEAR shares a band 99 times in 100, and one at 0.1 twice in 10,000. Bands are stored.
_BANDS, _ROWS = 24, 5
_COMPARED = 8


def shingles(text: str) -> frozenset[str]:
    return frozenset(terms(text) or [text.casefold()])


def overlap(first: Set[str], second: Set[str]) -> float:
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if first or second else 1.0


@lru_cache(4096)
def _hashes(term: str) -> tuple[int, ...]:
    content = hashlib.shake_128(term.encode()).digest(3 * _BANDS * _ROWS)
    return tuple(int.from_bytes(content[at : at + 3]) for at in range(0, len(content), 3))


def hashed(*parts: object) -> int:
    """A key that fits a Postgres bigint."""
    return int.from_bytes(hashlib.blake2b(ascii(parts).encode(), digest_size=8).digest(), signed=True)


def bands(text: str) -> list[int]:
    least = [min(column) for column in zip(*map(_hashes, shingles(text)), strict=True)]
    return [hashed(at, *least[at : at + _ROWS]) for at in range(0, len(least), _ROWS)]


def clusters(buckets: Iterable[Sequence[str]], texts: Mapping[str, str]) -> list[list[str]]:
    """The groups of near-copies among ids that share a band. Each id meets only a few others of its bucket."""
    sets, parents = {id: shingles(text) for id, text in texts.items()}, {id: id for id in texts}

    def root(id: str) -> str:
        while (parent := parents[id]) != id:
            parents[id], id = parents[parent], parent
        return id

    for bucket in buckets:
        leaders: list[str] = []
        for id in (id for id in bucket if id in sets):
            near = (other for other in leaders if root(other) == root(id) or overlap(sets[other], sets[id]) >= NEAR)
            if leader := next(near, None):
                parents[root(id)] = root(leader)
            else:
                leaders = [id, *leaders][:_COMPARED]
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for id in texts:
        groups[root(id)].append(id)
    return [group for group in groups.values() if len(group) > 1]
