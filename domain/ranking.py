"""Finding the few tools, skills or agents that a text speaks of, with no model."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping

_LONGEST_QUERY = 4000
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ENDING = re.compile(r"(?<=[a-z]{3})(?:ies|ing|ed|es|(?<!s)s|e|y)$")
_FILLERS = frozenset(
    re.findall(
        r"\w+",
        "a about all an and any are as at be by can do does for from have how i in is it me my of on or our please "
        "that the their them this to was we what when which with you your",
    )
)


def words(text: str) -> list[str]:
    """Stems, and single characters of the scripts that put no space between words."""
    found: list[str] = []
    for match in _WORD.finditer(_HUMP.sub(" ", text[:_LONGEST_QUERY]).casefold()):
        if match[1]:
            found += match[1]
        elif match[0] not in _FILLERS:
            found.append(_ENDING.sub("", match[0]))
    return found


def _terms(text: str) -> list[str]:
    # One Chinese character says little, so neighbours count as a pair too.
    runs = [match[1] for match in _WORD.finditer(text[:_LONGEST_QUERY]) if match[1]]
    return words(text) + [run[at : at + 2] for run in runs for at in range(len(run) - 1)]


class Index:
    """BM25 over names and descriptions. A word of the name counts double."""

    def __init__(self, described: Mapping[str, str]) -> None:
        bags = {name: Counter(_terms(name) * 2 + _terms(text)) for name, text in described.items()}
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
        for term in dict.fromkeys(_terms(query)):
            weights = self._weights.get(term, {})
            rarity = math.log(1 + (self._size + 0.5) / (len(weights) + 0.5))
            for name, weight in weights.items():
                scores[name] += rarity * weight
        return heapq.nsmallest(count, (name for name in scores if name in among), lambda name: (-scores[name], name))


def by_keywords(keywords: Mapping[str, Iterable[str]], text: str) -> list[str]:
    """Those with the most keywords in the text. It is a clear match if there is just one."""
    said = f" {' '.join(words(text))} "
    hits = {
        name: sum(f" {phrase} " in said for phrase in {" ".join(words(each)) for each in listed} if phrase)
        for name, listed in keywords.items()
    }
    most = max(hits.values(), default=0)
    return [name for name, count in hits.items() if count == most > 0]
