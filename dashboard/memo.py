"""Answers that no click changes. A page runs again on every click, and these scan all the rows."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")

_answers: WeakKeyDictionary[object, dict[Hashable, Any]] = WeakKeyDictionary()


def once(function: Callable[..., T], owner: object, *arguments: Hashable) -> T:
    """`function(owner, *arguments)`, kept for as long as `owner` is. Do not change the answer."""
    kept, key = _answers.setdefault(owner, {}), (function, *arguments)
    if key not in kept:
        kept[key] = function(owner, *arguments)
    return kept[key]
