"""Keyword ranking of tools, skills and agents against a text. It calls no model."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping

from ..memory.terms import occurrences, terms, words

_LONGEST_TEXT = 4000


class Index:
    """BM25 over names and descriptions. A word of the name counts double."""

    def __init__(self, described: Mapping[str, str]) -> None:
        bags = {
            name: Counter(occurrences(name) * 2 + occurrences(text[:_LONGEST_TEXT])) for name, text in described.items()
        }
        usual = sum(bag.total() for bag in bags.values()) / max(1, len(bags)) or 1
        self._size = len(bags)
        self._weights: defaultdict[str, dict[str, float]] = defaultdict(dict)
        for name, bag in bags.items():
            damping = 0.3 + 0.9 * bag.total() / usual
            for term, count in bag.items():
                self._weights[term][name] = count / (count + damping)

    def best(self, query: str, count: int, among: Container[str]) -> list[str]:
        """Only those that share a word with the query, the closest first."""
        scores: defaultdict[str, float] = defaultdict(float)
        for term in terms(query[:_LONGEST_TEXT]):
            weights = self._weights.get(term, {})
            rarity = math.log(1 + (self._size + 0.5) / (len(weights) + 0.5))
            for name, weight in weights.items():
                scores[name] += rarity * weight
        return heapq.nsmallest(count, (name for name in scores if name in among), lambda name: (-scores[name], name))


def by_keywords(keywords: Mapping[str, Iterable[str]], text: str) -> list[str]:
    """Those with the most keywords in the text. It is a clear match if there is just one."""
    said = f" {' '.join(words(text[:_LONGEST_TEXT]))} "
    hits = {
        name: sum(f" {phrase} " in said for phrase in {" ".join(words(each)) for each in listed} if phrase)
        for name, listed in keywords.items()
    }
    most = max(hits.values(), default=0)
    return [name for name, count in hits.items() if count == most > 0]
