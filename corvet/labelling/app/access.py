"""Who may use the app. Each person's link holds their own token."""

import secrets
from typing import NamedTuple

from corvet.domain.names import UNNAMED_READER, plain_name
from corvet.errors import CorvetError
from corvet.study.folder import Study
from corvet.util.documents import Record


class Person(NamedTuple):
    name: str
    adjudicates: bool


class Tokens(Record):
    by_name: dict[str, str] = {}


def admit(
    study: Study, readers: list[str], adjudicators: list[str], *, renew: bool
) -> dict[str, Person]:
    """Map each token to its person. Tokens are kept, so that an open page outlives a restart."""
    judges = list(map(plain_name, adjudicators))
    names = list(dict.fromkeys([*map(plain_name, readers), *judges]))
    if {"", UNNAMED_READER} & set(names):
        raise CorvetError("Each reader needs a name of their own.")
    path = study.private / "tokens.json"
    kept = {} if renew else Tokens.load(path).by_name
    tokens = {name: secrets.token_urlsafe(24) for name in names} | kept
    Tokens(by_name=tokens).save(path)
    return {tokens[name]: Person(name, name in judges) for name in names}


def identify(people: dict[str, Person], header: str) -> Person | None:
    given = header.removeprefix("Bearer ").encode()
    return next(
        (p for token, p in people.items() if secrets.compare_digest(token.encode(), given)), None
    )
