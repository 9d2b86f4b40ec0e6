"""Which images show the same patient, under pseudonyms made with the study's key."""

import hmac
import json
import secrets
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from corvet.errors import CorvetError
from corvet.files import write_atomically
from corvet.labels.image_names import tidy_path, without_suffix
from corvet.names import plain_name
from corvet.study import claims
from corvet.study.claims import Claim, Kept, Parsed
from corvet.study.folder import Study
from corvet.study.inbox import InboxFile
from corvet.study.manifest import Manifest
from corvet.study.store import Store
from corvet.tables import has_columns, is_missing, read_table

COLUMNS = ("image", "patient")

# Typed for no id, as any table's missing values are. As ids they would make one patient of many.
NO_ID = {"?", "unknown"}


def parse_patients(path: Path, file: InboxFile) -> Parsed:
    if not has_columns(path, COLUMNS):
        return Parsed()
    table = read_table(path, columns=COLUMNS, optional=["site"])
    sites = table.text("site") if "site" in table else [""] * len(table.lines)
    rows = zip(table.text("image"), sites, table.text("patient"), strict=True)
    return Parsed(
        [
            Claim(image, plain_name(site) or file.site, plain_name(patient))
            for image, site, patient in dict.fromkeys(rows)
            if image and _is_id(plain_name(patient))
        ]
    )


def _is_id(name: str) -> bool:
    return not (is_missing(name) or name in NO_ID)


class Pseudonyms(NamedTuple):
    patients: dict[str, set[str]]  # by image
    sites: dict[str, str]
    key_check: str | None  # of the key that made them


def pseudonyms(study: Study, store: Store, manifest: Manifest) -> Pseudonyms:
    found = {name: set(entry.patient_ids) for name, entry in manifest.images.items()}
    matched = claims.kept(store, "patient", matched=True)
    query = "SELECT image, site FROM sources WHERE site != '' ORDER BY rowid"
    sites = dict(store.execute(query))
    if not (matched or sites):
        return Pseudonyms(found, {}, manifest.key_check)
    key = _key(study, manifest.key_check)
    # The last file to name an image stands, so that a wrong id can be corrected.
    last = {(claim.image, _name(claim)): claim.submission for claim in matched}
    stated, stated_sites = defaultdict(set), {}
    for claim in matched:
        if last[claim.image, _name(claim)] == claim.submission:
            site = stated_sites[claim.image] = claim.site or sites.get(claim.image, "")
            stated[claim.image].add(_patient(key, site, claim.content))
    named = {image: site for image, site in (sites | stated_sites).items() if site}
    hashed = {site: "s" + _hash(key, [site])[:6] for site in set(named.values())}
    return Pseudonyms(
        found | stated, {i: hashed[site] for i, site in named.items()}, _hash(key, [])
    )


def pseudonyms_by(study: Study, manifest: Manifest) -> Callable[[str, str], str]:
    """Gives the pseudonym for a site and a patient id."""
    return partial(_patient, _key(study, manifest.key_check))


def _patient(key: bytes, site: str, patient: str) -> str:
    return "p" + _hash(key, [site, patient])


def _name(claim: Kept) -> str:
    return without_suffix(tidy_path(claim.reference))


def link(images: list[str], patient_ids: dict[str, set[str]]) -> dict[str, str]:
    """Each image's patient. An image filed under two ids makes one patient of both."""
    groups: dict[str, set[str]] = {}
    for ids in patient_ids.values():
        merged = set().union(*(groups.get(one, {one}) for one in ids))
        groups.update(dict.fromkeys(merged, merged))
    named = {image: min(groups[min(ids)]) for image, ids in patient_ids.items() if ids}
    return {image: named.get(image, image) for image in images}


def _key(study: Study, check: str | None) -> bytes:
    path = study.private / "key"
    if check is None and not path.exists():
        write_atomically(path, secrets.token_hex(32).encode())
        path.chmod(0o660)
    key = path.read_bytes().strip() if path.exists() else b""
    if check not in (None, _hash(key, [])):
        raise CorvetError(
            "This copy of the study lacks the key that made its patient pseudonyms, so one patient "
            "would get two. Copy .corvet/key from the machine that ingested the first patients."
        )
    return key


def _hash(key: bytes, parts: list[str]) -> str:
    return hmac.digest(key, json.dumps(parts).encode(), "sha256").hex()[:16]
