"""The study's secret key, and the pseudonyms and date shifts that it makes."""

import hmac
import json
import secrets
from functools import cached_property

from corvet.domain.manifest import Manifest
from corvet.domain.names import is_id, plain_name
from corvet.domain.particulars import Particulars
from corvet.domain.radiograph import Radiograph
from corvet.domain.traits import Tags, Traits
from corvet.domain.vocabulary import words
from corvet.errors import CorvetError
from corvet.study.folder import Study
from corvet.util.files import write_atomically

MOST_SHIFT = 730  # days back
NO_NAME = {"anon", "anonymous", "anonymised", "anonymized", "removed", "unknown", "patient", "dog"}


class Key:
    """It is read at its first use, so that a copy without it can still train and measure."""

    def __init__(self, study: Study, manifest: Manifest) -> None:
        self._path, self._has_images = study.private / "key", bool(manifest.stored)
        self.check = manifest.key_check  # set by the first pseudonym

    @cached_property
    def _secret(self) -> bytes:
        if not (self._path.exists() or self._has_images or self.check):
            write_atomically(self._path, secrets.token_hex(32).encode())
            self._path.chmod(0o660)
        secret = self._path.read_bytes().strip() if self._path.exists() else b""
        if not secret or self.check not in (None, _hash(secret, [])):
            raise CorvetError(
                "This copy of the study lacks the key that makes its patient pseudonyms, so one "
                "patient would get two. Copy .corvet/key from the machine that began the study."
            )
        return secret

    def require(self) -> None:
        _ = self._secret

    def site(self, name: str) -> str:
        return name and "s" + self._hash("site", name)[:8]

    def patient(self, site: str, name: str) -> str:
        """`site` is a pseudonym, or empty."""
        return "p" + self._hash("patient", site, name)

    def particulars(self, tags: Tags) -> Particulars:
        given = plain_name(tags.patient)
        name = set(words(tags.name)) - NO_NAME if is_id(plain_name(tags.name)) else set()
        name -= set(words(given))  # An anonymiser often writes the id as the name.
        born = str(tags.born or "")
        return Particulars(
            id=self.patient("", given) if is_id(given) else "",
            name=tuple(sorted(self._hash("name", given, word)[:8] for word in name)),
            sex=tags.traits.sex,
            born=born and self._hash("born", given, born)[:8],
            year_born=born and self._hash("born", given, born[:4])[:8],
            animal=self._hash("animal", born, *sorted(name)) if born and name else "",
        )

    def identity(self, table: str, word: str) -> tuple[str, str]:
        return self._hash("table", table)[:8], self._hash("identity", table, word)[:8]

    def shift(self, patient: str) -> int:
        """The days that are added to each of a patient's dates."""
        return -1 - int(self._hash("shift", patient), 16) % MOST_SHIFT

    def real_traits(self, film: Radiograph) -> Traits:
        """A film's traits, with its true date."""
        return film.traits.shifted(-self.shift(film.patient)) if film.traits.date else film.traits

    def _hash(self, *parts: str) -> str:
        self.check = self.check or _hash(self._secret, [])
        return _hash(self._secret, list(parts))


def _hash(secret: bytes, parts: list[str]) -> str:
    return hmac.digest(secret, json.dumps(parts).encode(), "sha256").hex()[:16]
