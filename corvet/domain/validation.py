"""Draw the validation patients from the labelled ones who may be learnt from."""

from collections.abc import Set

from corvet.domain.cohort import Cohort
from corvet.domain.protocol import Protocol
from corvet.domain.radiograph import Split
from corvet.domain.splits import Splits
from corvet.stats.draws import draw_validation


def extend_splits(
    cohort: Cohort, protocol: Protocol, *, share: float, learnt: Set[str] = frozenset()
) -> Splits:
    """Place each newly labelled patient. `learnt` are the films that the starter's dogs are on.

    Patients who may be one dog are drawn together, so the unit here is the split group.
    """
    earlier = cohort.splits.images
    group_of = {film.id: name for name, films in cohort.groups.items() for film in films}
    usable = [
        image
        for kind in protocol.kinds
        for image in cohort.learnable(kind)
        if cohort.radiographs[image].split == "train"
    ]
    strata = {group_of[image]: _stratum(cohort, image, protocol) for image in usable}
    validates = {}
    for group in strata:
        if placed := {earlier[film.id] for film in cohort.groups[group] if film.id in earlier}:
            validates[group] = "train" not in placed
    if not any(film.split == "val" for film in cohort.radiographs.values()):
        barred = {group_of[image] for image in learnt}
        free = {group: stratum for group, stratum in strata.items() if group not in barred}
        earlier_draw = {group: drawn for group, drawn in validates.items() if group in free}
        # Readers leave a good pre-label as it is, which would make the model's error look small.
        assisted = {
            group_of[image]
            for image in usable
            if not all(label.blind_reads for label in cohort.labels.on(image))
        }
        drawn = draw_validation(free, earlier_draw, share=share, preferred=free.keys() - assisted)
        validates |= dict.fromkeys(drawn, True)
    new: dict[str, Split] = {
        film.id: "val" if validates.get(group) else "train"
        for group in strata
        for film in cohort.groups[group]
        if film.split == "train"
    }
    return Splits(images=dict(sorted((new | earlier).items())))


def _stratum(cohort: Cohort, image: str, protocol: Protocol) -> int:
    """Films with outlines are strata of their own, so that validation gets its share of them."""
    labels = cohort.labels
    name = next(name for name, index in protocol.indices.items() if image in labels.of(index.kind))
    index = protocol.indices[name]
    value = labels.of(index.kind)[image].indices[name]
    return 2 * int(index.classes.number(value) if index.classes else 0) + (image in labels.regions)
