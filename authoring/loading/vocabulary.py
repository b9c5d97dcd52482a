"""Vocabulary files: an App's vague terms, in YAML."""

import os
from collections import Counter
from pathlib import Path
from typing import cast

from pydantic import ConfigDict, ValidationError

from ...domain.interactions.vague_terms import Option, Term
from ...domain.lenient import Lenient
from .yaml_files import faults_in, load, refusal


class _Vocabulary(Lenient):
    model_config = ConfigDict(extra="forbid")

    terms: tuple[Term, ...]


def load_vocabulary(path: str | os.PathLike[str]) -> tuple[Term, ...]:
    """The terms in a file that holds `terms`, or just their list."""
    data, subject = load(Path(path), "the vocabulary"), f"the vocabulary {path} is not valid"
    if not isinstance(data, dict | list):
        raise refusal(subject, ["it must hold `terms`: a list, each with a `term` and its `options`"])
    try:
        terms = _Vocabulary.model_validate({"terms": data} if isinstance(data, list) else cast(object, data)).terms
    except ValidationError as error:
        raise refusal(subject, faults_in(error, _Vocabulary, terms=Term, options=Option)) from None
    uses = Counter(phrase for term in terms for phrase in dict.fromkeys(term.phrases))
    if faults := [
        f"{phrase!r} belongs to {count} terms: keep it in one" for phrase, count in uses.items() if count > 1
    ]:
        raise refusal(subject, faults)
    return terms
