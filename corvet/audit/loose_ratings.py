"""Load readings from loose files, for an audit that has no study."""

import math
import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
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
from corvet.io.annotations.geometry import off_the_film
from corvet.io.annotations.plausibility import examined
from corvet.io.image_names import as_uploaded, match_images, without_suffix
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
    """Load every rating. A bad file is an error if it is named, and a refusal if in a folder."""
    result = LooseRatings(protocol)
    vhs_first = sorted(BUILT_IN, key=lambda name: name != "vhs")
    candidates = [protocol] if protocol else list(map(load_protocol, vhs_first))
    known = {name: index for candidate in candidates for name, index in candidate.indices.items()}
    rated: list[Rating] = []
    files: list[tuple[Path, str, AnnotationFile]] = []
    for file, reader in rating_files(paths, result.refusals):
        try:
            if is_table(file) and not holds_reads(file):
                content = AnnotationFile()
                rated += rating_table.read(
                    file,
                    reader,
                    known,
                    any_column=not protocol,
                    chosen=columns,
                    notes=content.notes,
                )
            else:
                content = _annotations(file, candidates, result)
        except BadFileError as error:
            if file in paths:
                raise
            content = AnnotationFile(refusals=[error.reason])
        result.refusals += [Problem(str(file), reason) for reason in content.refusals]
        result.notes += [Problem(str(file), note) for note in content.notes]
        files.append((file, reader, content))
    rated = _told_apart_by_site(rated)
    _restore_uploads(files, rated)
    drawn = list(_drawn(files, result.protocol or candidates[0]))
    mat_files = [path for path in paths if path.suffix.lower() == mat.SUFFIX]
    if len(mat_files) > 1:
        note = "each .mat file that is named counts as a reader. Give one folder a reader"
        result.notes.append(Problem(str(mat_files[0]), note))
    result.protocol = result.protocol or _best_fitting(candidates, rated)
    reads = [rating.reading.read for rating in rated] + [read for read, _ in drawn]
    images = match_images({read.image for read in reads})
    result.kinds = _gathered([*_measured(drawn, images, result), *rated], images, result.protocol)
    if not result.kinds:
        reasons = [
            f"{problem.file}: {problem.reason}" for problem in (result.refusals + result.notes)[:10]
        ]
        advice = "Give tables of ratings, annotation files, masks, or folders of them."
        raise CorvetError("\n".join([f"There are no ratings to compare. {advice}", *reasons]))
    return result


def _best_fitting(candidates: list[Protocol], rated: list[Rating]) -> Protocol | None:
    """Pick the protocol that defines most of the rated indices, if any defines one."""
    names = {name for rating in rated for name in rating.reading.indices}
    best = max(candidates, key=lambda protocol: len(names & protocol.indices.keys()))
    return best if names & best.indices.keys() else None


def _restore_uploads(files: list[tuple[Path, str, AnnotationFile]], rated: list[Rating]) -> None:
    """Give each uploaded film the name that the other files know it by."""
    parts = [part for _, _, content in files for part in content.annotations]
    if not any(part.uploaded for part in parts):
        return
    names = {rating.reading.read.image for rating in rated}
    names |= {part.image for part in parts if not part.uploaded}
    originals = defaultdict(set)
    for name in match_images(names).values():
        originals[posixpath.basename(as_uploaded(name))].add(name)
    for file, _, content in files:
        for number, part in enumerate(content.annotations):
            if not part.uploaded:
                continue
            key = as_uploaded(part.image)
            fits = sorted(originals[key] or originals[without_suffix(key)]) or [part.image]
            if len(fits) > 1:
                raise BadFileError(
                    file,
                    f"the upload {quoted(part.image)} could be {quoted(fits[0])} or "
                    f"{quoted(fits[1])}. Give those films names that differ in a letter or digit",
                )
            content.annotations[number] = replace(part, image=fits[0])


def _drawn(files: list[tuple[Path, str, AnnotationFile]], protocol: Protocol) -> Iterator[Drawn]:
    accounts: dict[str, set[str]] = defaultdict(set)
    for _, reader, content in files:
        if content.account is not None:
            accounts[reader].add(content.account)
    for file, reader, content in files:
        # One folder may hold the exports of several people.
        name = content.account if content.account and len(accounts[reader]) > 1 else reader
        for annotation in content.annotations:
            yield (
                Read.of(
                    annotation, protocol, reader=annotation.reader or name, image=annotation.image
                ),
                file,
            )


def _told_apart_by_site(rated: list[Rating]) -> list[Rating]:
    """Prefix an image with its site where needed, since two clinics may each have a patient 1."""
    sites: dict[str, set[str]] = defaultdict(set)
    images = match_images(rating.reading.read.image for rating in rated)
    for rating in rated:
        if rating.site:
            sites[images[rating.reading.read.image]].add(rating.site)

    def with_site(rating: Rating) -> Rating:
        read, values = rating.reading
        if len(sites[images[read.image]]) < 2:
            return rating
        if not rating.site:
            raise CorvetError(
                f"{rating.source}: several sites have {quoted(read.image)}. Give its site."
            )
        read = read.model_copy(update={"image": f"{rating.site}: {read.image}"})
        return rating._replace(reading=Reading(read, values))

    return list(map(with_site, rated))


def _annotations(file: Path, candidates: list[Protocol], result: LooseRatings) -> AnnotationFile:
    """Read a file by the protocol that fits it best. The first file with a read settles which."""
    tried, errors = [], []
    for protocol in [result.protocol] if result.protocol else candidates:
        try:
            content = read_annotations(file, protocol, origin(file))
        except BadFileError as error:
            errors.append(error)
            continue
        tried.append((content, protocol))
        if content.annotations and not content.refusals:
            break
    if not tried:
        # An error that only says that a protocol does not fit is the least helpful.
        raise min(errors, key=lambda error: "protocol" in error.reason)
    content, protocol = max(tried, key=lambda attempt: _fit(attempt[0]))
    if content.annotations:
        result.protocol = protocol
    elif content.refusals and not result.protocol:
        advice = ". If no built-in one fits, give a --protocol file" if _misnamed(content) else ""
        raise BadFileError(file, content.refusals[0] + advice)
    return content


def _fit(content: AnnotationFile) -> tuple[int, int]:
    return len(content.annotations), -_misnamed(content)


def _misnamed(content: AnnotationFile) -> int:
    """Count the refusals which suggest that the file follows another protocol."""
    return sum("protocol" in reason or "read lacks" in reason for reason in content.refusals)


def _measured(drawn: list[Drawn], images: dict[str, str], result: LooseRatings) -> Iterator[Rating]:
    firsts: dict[Subject, Drawn] = {}
    reads, files = [], {}
    for number, (given, file) in enumerate(drawn, 1):
        read = given.model_copy(update={"image": images[given.image], "number": number})
        if not _is_plausible(read, str(file), result):
            continue
        first, source = firsts.setdefault(read.subject, (read, file))
        if first is not read and first.placed != read.placed and not (first.time and read.time):
            raise _duplicate(read, f"two ways ({source} and {file})")
        reads.append(read)
        files[number] = str(file)
    if not result.protocol:
        return
    for kind in result.protocol.kinds:
        protocol = result.protocol.only(kind)
        whole = first_readings(reads, protocol)
        for reading in whole:
            source_file = files[reading.read.number]
            # Regions come singly, so they can be checked together only now.
            is_joined = len(reading.read.regions) > 1
            if not is_joined or _is_plausible(reading.read, source_file, result):
                yield Rating(reading, source_file)
        done = {(read.image, read.reader) for read, _ in whole}
        lacking = f"left out, as its reader has not drawn each of {', '.join(protocol.regions)}"
        for read in reads:
            if protocol.regions and read.regions and (read.image, read.reader) not in done:
                result.refusals.append(Problem(files[read.number], lacking))


def _is_plausible(read: Read, file: str, result: LooseRatings) -> bool:
    """Check a read as a study would, and record why it is refused or doubted."""
    assert result.protocol
    fault, doubt = examined(read, result.protocol)
    if read.shape:
        fault = off_the_film(read, (read.shape[0], read.shape[1])) or fault
    whose = f"image {quoted(read.image)} by {quoted(read.reader)}"
    if fault:
        result.refusals.append(Problem(file, f"{whose}: {fault}"))
    elif doubt:
        result.notes.append(Problem(file, f"{whose}: {doubt}"))
    return not fault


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
            earlier = first.reading.indices.setdefault(name, value)
            if not math.isclose(earlier, value):
                raise _duplicate(
                    read, f"a {name} of {earlier:g} ({first.source}) and of {value:g} ({source})"
                )
    return {kind: [rating.reading for rating in group.values()] for kind, group in merged.items()}


def _duplicate(read: Read, how: str) -> CorvetError:
    return CorvetError(
        f"Duplicate ratings: {quoted(read.reader)} gives image {quoted(read.image)} {how}. "
        "Keep one, mark the second as a repeat with a `session` of 2, or if they are different "
        "people's, name them in a column called `reader`."
    )
