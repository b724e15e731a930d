"""Answers that no click changes. A page runs again on every click, and these take long."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

MOST_KEPT = 6  # of one function's answers for one owner

T = TypeVar("T")

_answers: WeakKeyDictionary[object, dict[Hashable, dict[Hashable, Any]]] = WeakKeyDictionary()
_tidying = threading.Lock()


def memoized(function: Callable[..., T], owner: object, *arguments: Hashable) -> T:
    """`function(owner, *arguments)`, which is forgotten when `owner` is. Do not change the answer.

    Unlike `lru_cache`, this keeps no data set alive after its deletion.
    """
    kept = _answers.setdefault(owner, {}).setdefault(function, {})
    try:
        answer = kept[arguments]
    except KeyError:
        answer = function(owner, *arguments)
    with _tidying:
        kept.pop(arguments, None)
        kept[arguments] = answer  # now the latest
        if len(kept) > MOST_KEPT:
            del kept[next(iter(kept))]
    return answer


def forget(owner: object) -> list[Any]:
    """Returns the answers that were kept."""
    return [answer for kept in _answers.pop(owner, {}).values() for answer in kept.values()]
