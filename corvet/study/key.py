"""The study's secret key, and the pseudonyms and date shifts that it makes."""

import hmac
import json
import secrets
from collections.abc import Container, Mapping
from functools import cached_property

from corvet.domain.manifest import Entry, Manifest
from corvet.domain.traits import Traits
from corvet.errors import CorvetError
from corvet.study.folder import Study
from corvet.util.files import write_atomically

MOST_SHIFT = 730  # days back


class Key:
    """It is read at its first use, so that a copy without it can still train and measure."""

    def __init__(self, study: Study, manifest: Manifest) -> None:
        self._path, self._has_images = study.private / "key", bool(manifest.images)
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

    def patients(
        self, site: str, name: str, *, sites: Mapping[str, bool], known: Container[str]
    ) -> list[str]:
        """Whom a table may mean. One that names no site need not know what the tags call it.

        `sites` says of each whether the tags alone named it.
        """
        own = self.patient(self.site(site), name)
        others = {} if site else {self.patient(one, name): tagged for one, tagged in sites.items()}
        fits = [one for one in others if one in known]
        return [own] * (own in known) + fits if any(map(others.get, fits)) else [own]

    def shift(self, patient: str) -> int:
        """The days that are added to each of a patient's dates."""
        return -1 - int(self._hash("shift", patient), 16) % MOST_SHIFT

    def real_traits(self, entry: Entry) -> Traits:
        return (
            entry.traits.shifted(-self.shift(entry.patient)) if entry.traits.date else entry.traits
        )

    def _hash(self, *parts: str) -> str:
        self.check = self.check or _hash(self._secret, [])
        return _hash(self._secret, list(parts))


def _hash(secret: bytes, parts: list[str]) -> str:
    return hmac.digest(secret, json.dumps(parts).encode(), "sha256").hex()[:16]
