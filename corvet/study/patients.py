"""Which images show the same patient, under pseudonyms made with the study's key."""

import hmac
import json
import secrets
from collections import defaultdict
from pathlib import Path

from corvet.errors import CorvetError
from corvet.files import write_atomically
from corvet.study import claims
from corvet.study.claims import Claim, Parsed
from corvet.study.folder import Study
from corvet.study.inbox import InboxFile
from corvet.study.manifest import Manifest
from corvet.study.store import Store
from corvet.tables import has_columns, read_table

COLUMNS = ("image", "patient")

# What people type where there is no id. Taken as ids, they would make one patient of many.
NO_ID = {"", "-", "?", "na", "n/a", "nan", "none", "null", "unknown"}


def plain(text: str) -> str:
    return " ".join(text.split()).casefold()


def parse_patients(path: Path, file: InboxFile) -> Parsed:
    if not has_columns(path, COLUMNS):
        return Parsed()
    table = read_table(path, columns=COLUMNS, optional=["site"])
    sites = table.text("site") if "site" in table else [""] * len(table.lines)
    rows = zip(table.text("image"), sites, table.text("patient"), strict=True)
    return Parsed(
        [
            Claim(image, plain(site) or file.site, plain(patient))
            for image, site, patient in dict.fromkeys(rows)
            if image and plain(patient) not in NO_ID
        ]
    )


def pseudonyms(
    study: Study, store: Store, manifest: Manifest
) -> tuple[dict[str, set[str]], str | None]:
    """Each image's patient pseudonyms, old and new, and the check of the key that made them."""
    found = defaultdict(set, {name: set(e.patient_ids) for name, e in manifest.images.items()})
    matched = claims.settled(store, "patient")
    if not matched:
        return found, manifest.key_check
    key = _key(study, manifest.key_check)
    query = "SELECT image, site FROM sources WHERE site != '' ORDER BY rowid DESC"
    sites = dict(store.execute(query))
    for image, site, patient in matched:
        found[image].add("p" + _hash(key, [site or sites.get(image, ""), patient]))
    return found, _hash(key, [])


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
