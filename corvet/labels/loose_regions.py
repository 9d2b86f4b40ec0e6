"""Readers' outlines from loose files, for an audit that has no study."""

from pathlib import Path

from corvet.errors import BadFileError, CorvetError, Remark
from corvet.labels.formats.detect import read_regions
from corvet.labels.image_names import match_images
from corvet.labels.reads import Read, opinions
from corvet.protocol.load import BUILT_IN, load_protocol
from corvet.protocol.model import Protocol


def load_regions(
    files: list[tuple[Path, str]], protocol: Protocol | None
) -> tuple[Protocol, list[Read], list[Remark]]:
    """`files` come with their readers. Gives the protocol that they fit, and whole reads."""
    tried = []
    for candidate in [protocol] if protocol else map(load_protocol, BUILT_IN):
        if candidate.regions:
            tried.append((part := candidate.only("regions"), *_reads(files, part)))
    if not tried:
        raise CorvetError(f"{files[0][0]} holds regions, and the protocol has none.")
    return max(tried, key=lambda one: len(one[1]))


def _reads(files: list[tuple[Path, str]], protocol: Protocol) -> tuple[list[Read], list[Remark]]:
    drawn, refusals = [], []
    for file, reader in files:
        try:
            found = read_regions(file, file.absolute().as_posix(), protocol)
        except BadFileError as error:
            refusals.append(Remark(error.file, error.reason))
            continue
        refusals += [Remark(str(file), reason) for reason in found.refusals + found.notes]
        drawn += [(file, reader, annotation) for annotation in found.annotations]
    images = match_images({annotation.image for *_, annotation in drawn})
    sources: dict[tuple[str, str, str], Path] = {}
    reads = []
    for file, reader, annotation in drawn:
        image = images[annotation.image]
        if (first := sources.setdefault((image, reader, annotation.region), file)) != file:
            raise CorvetError(f"{first} and {file} are both {reader}'s, of one image. Keep one.")
        reads.append(
            Read.of(annotation, protocol, reader=reader).model_copy(update={"image": image})
        )
    whole = opinions(reads, protocol, first=True)
    done = {(read.image, read.reader) for read in whole}
    lacking = f"left out, as its reader has not drawn each of {', '.join(protocol.regions)}"
    refusals += [Remark(str(file), lacking) for key, file in sources.items() if key[:2] not in done]
    return whole, refusals
