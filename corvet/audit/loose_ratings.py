"""Readings from loose files, for an audit that has no study."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from corvet.audit import rating_table
from corvet.audit.loose_files import origin, rating_files
from corvet.audit.rating_table import Rating
from corvet.audit.readings import Reading, first_readings
from corvet.domain.annotation import AnnotationFile
from corvet.domain.protocol import Kind, Protocol
from corvet.domain.read import Read, Subject
from corvet.errors import BadFileError, CorvetError, Problem
from corvet.io.annotations import mat
from corvet.io.annotations.detect import holds_reads, is_table, read_annotations
from corvet.io.image_names import match_images
from corvet.io.protocols.load import BUILT_IN, load_protocol
from corvet.io.tables import name_key, quoted

Drawn = tuple[Read, Path]


@dataclass
class LooseRatings:
    protocol: Protocol | None = None
    kinds: dict[Kind, list[Reading]] = field(default_factory=dict)
    refusals: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)

    def protocol_of(self, kind: Kind) -> Protocol | None:
        return self.protocol.only(kind) if self.protocol and kind in self.protocol.kinds else None


def load_ratings(
    paths: Sequence[Path], protocol: Protocol | None = None, *, columns: Sequence[str] = ()
) -> LooseRatings:
    """A bad file that is named is an error. One that is found in a folder is a refusal."""
    result, rated = LooseRatings(protocol), list[Rating]()
    usual = sorted(BUILT_IN, key=lambda name: name != "vhs")
    candidates = [protocol] if protocol else list(map(load_protocol, usual))
    known = {name: index for each in candidates for name, index in each.indices.items()}
    files: list[tuple[Path, str, AnnotationFile]] = []
    for file, reader in rating_files(paths, result.refusals):
        try:
            if is_table(file) and not holds_reads(file):
                found = AnnotationFile()
                rated += rating_table.read(
                    file, reader, known, any_column=not protocol, chosen=columns, notes=found.notes
                )
            else:
                found = _annotations(file, candidates, result)
        except BadFileError as error:
            if file in paths:
                raise
            found = AnnotationFile(refusals=[error.reason])
        result.refusals += [Problem(str(file), reason) for reason in found.refusals]
        result.notes += [Problem(str(file), note) for note in found.notes]
        files.append((file, reader, found))
    rated, drawn = _told_apart_by_site(rated), list(_drawn(files, result.protocol or candidates[0]))
    if len(named := [path for path in paths if path.suffix.lower() == mat.SUFFIX]) > 1:
        note = "each .mat file that is named counts as a reader. Give one folder a reader"
        result.notes.append(Problem(str(named[0]), note))
    given = {name for one in rated for name in one.reading.indices}
    fitting = [one for one in candidates if given & one.indices.keys()]
    result.protocol = result.protocol or max(
        fitting, key=lambda p: len(given & p.indices.keys()), default=None
    )
    images = match_images(
        {*(one.reading.read.image for one in rated), *(r.image for r, _ in drawn)}
    )
    result.kinds = _gathered([*_measured(drawn, images, result), *rated], images, result.protocol)
    if not result.kinds:
        reasons = [f"{p.file}: {p.reason}" for p in (result.refusals + result.notes)[:10]]
        advice = "Give tables of ratings, annotation files, masks, or folders of them."
        raise CorvetError("\n".join([f"There are no ratings to compare. {advice}", *reasons]))
    return result


def _drawn(files: list[tuple[Path, str, AnnotationFile]], protocol: Protocol) -> Iterator[Drawn]:
    accounts: dict[str, set[str | None]] = defaultdict(set)
    for _, reader, found in files:
        accounts[reader] |= {found.account} - {None}
    for file, reader, found in files:
        # One folder may hold the exports of several people.
        name = found.account if found.account and len(accounts[reader]) > 1 else reader
        for one in found.annotations:
            yield Read.of(one, protocol, reader=one.reader or name, image=one.image), file


def _told_apart_by_site(rated: list[Rating]) -> list[Rating]:
    """Two clinics may each have a patient 1."""
    sites: dict[str, set[str]] = defaultdict(set)
    images = match_images(one.reading.read.image for one in rated)
    for one in rated:
        sites[images[one.reading.read.image]] |= {one.site} - {""}

    def placed(one: Rating) -> Rating:
        read, values = one.reading
        if len(sites[images[read.image]]) < 2:
            return one
        if not one.site:
            raise CorvetError(
                f"{one.source}: several sites have {quoted(read.image)}. Give its site."
            )
        read = read.model_copy(update={"image": f"{one.site}: {read.image}"})
        return one._replace(reading=Reading(read, values))

    return list(map(placed, rated))


def _annotations(file: Path, candidates: list[Protocol], result: LooseRatings) -> AnnotationFile:
    """The first file that holds a read settles the protocol: the one that it fits best."""
    tried, errors = [], []
    for protocol in [result.protocol] if result.protocol else candidates:
        try:
            tried.append((found := read_annotations(file, protocol, origin(file)), protocol))
        except BadFileError as error:
            errors.append(error)
            continue
        if found.annotations and not found.refusals:
            break
    if not tried:
        # One that only says that a protocol does not fit is the least telling.
        raise min(errors, key=lambda error: "protocol" in error.reason)
    found, protocol = max(
        tried, key=lambda one: (len(one[0].annotations), -len(str(one[0].refusals)))
    )
    if found.annotations:
        result.protocol = protocol
    elif found.refusals and not result.protocol:
        raise BadFileError(
            file, f"{found.refusals[0]}. If no built-in one fits, give a --protocol file"
        )
    return found


def _measured(drawn: list[Drawn], images: dict[str, str], result: LooseRatings) -> Iterator[Rating]:
    firsts: dict[Subject, Drawn] = {}
    for number, (given, file) in enumerate(drawn, 1):
        read = given.model_copy(update={"image": images[given.image], "number": number})
        first, source = firsts.setdefault(read.subject, (read, file))
        if first is not read and first.placed != read.placed and not (first.time and read.time):
            raise _duplicate(read, f"two ways ({source} and {file})")
        drawn[number - 1] = read, file
    for part in map(result.protocol.only, result.protocol.kinds) if result.protocol else ():
        whole = first_readings([read for read, _ in drawn], part)
        yield from (Rating(one, str(drawn[one.read.number - 1][1])) for one in whole)
        done = {(read.image, read.reader) for read, _ in whole}
        lacking = f"left out, as its reader has not drawn each of {', '.join(part.regions)}"
        unfinished = (f for r, f in drawn if r.regions and (r.image, r.reader) not in done)
        result.refusals += [Problem(str(file), lacking) for file in unfinished if part.regions]


def _gathered(
    rated: list[Rating], images: dict[str, str], protocol: Protocol | None
) -> dict[Kind, list[Reading]]:
    spellings: dict[str, str] = {}
    merged: dict[Kind, dict[tuple[str, ...], Rating]] = defaultdict(dict)
    for number, ((read, values), source, _) in enumerate(rated, 1):
        if not read.number:
            read = read.model_copy(update={"image": images[read.image], "number": number})
        for given, value in values.items():
            name = spellings.setdefault(name_key(given), given)
            kind = (
                protocol.indices[name].kind if protocol and name in protocol.indices else "points"
            )
            blank = Rating(Reading(read, {}), source)
            first = merged[kind].setdefault((read.image, read.reader, read.purpose), blank)
            if not math.isclose(earlier := first.reading.indices.setdefault(name, value), value):
                raise _duplicate(
                    read, f"a {name} of {earlier:g} ({first.source}) and of {value:g} ({source})"
                )
    return {kind: [one.reading for one in own.values()] for kind, own in merged.items()}


def _duplicate(read: Read, how: str) -> CorvetError:
    return CorvetError(
        f"Duplicate ratings: {quoted(read.reader)} gives image {quoted(read.image)} {how}. "
        "Keep one, mark the second as a repeat with a `session` of 2, or if they are different "
        "people's, name them in a column called `reader`."
    )
