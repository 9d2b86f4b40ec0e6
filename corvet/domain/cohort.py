"""A study's patients, visits, films, labels and echo findings, joined.

The rules of who may be learnt from, who may be scored, and which film stands for a visit are here
and nowhere else.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import get_args

from corvet.domain.cases import Case, EchoCase, HeldOut, TrainingSet
from corvet.domain.echo import Findings
from corvet.domain.label import Label, Labels
from corvet.domain.manifest import Manifest, split_groups
from corvet.domain.near_copies import twins
from corvet.domain.patient import Patient, Visit
from corvet.domain.protocol import Kind
from corvet.domain.radiograph import Radiograph, Split
from corvet.domain.read import Drawing
from corvet.domain.splits import Splits

FEWEST_UNREAD, MOST_UNREAD = 8, 64  # for self-training from a few labels
FEWEST_WATCHED = 16  # validation films that are scored after each epoch


@dataclass(frozen=True, eq=False)
class Cohort:
    manifest: Manifest
    labels: Labels = field(default_factory=Labels)
    splits: Splits = field(default_factory=Splits)
    echo: Findings = field(default_factory=Findings)

    @property
    def radiographs(self) -> dict[str, Radiograph]:
        return self.manifest.images

    @cached_property
    def patients(self) -> dict[str, Patient]:
        days: dict[str, dict[str, list[Radiograph]]] = defaultdict(lambda: defaultdict(list))
        for film in sorted(self.radiographs.values(), key=self.preference):
            # An id begins with a letter, so undated films sort after the dated ones.
            days[film.patient][str(film.traits.date or film.id)].append(film)
        return {
            name: Patient(name, [self._visit(films) for _, films in sorted(visits.items())])
            for name, visits in sorted(days.items())
        }

    def _visit(self, films: list[Radiograph]) -> Visit:
        best = None if films[0].id in self.labels.rejected else films[0]
        echo = next((self.echo.images[f.id] for f in films if f.id in self.echo.images), None)
        return Visit(films[0].traits.date, films, best, echo)

    def visit_of(self, film: Radiograph) -> Visit | None:
        """A film that was set aside has a visit too, if another was taken on its day."""
        visits = self.patients[film.patient].visits if film.patient in self.patients else []
        for visit in visits:
            if visit.date == film.traits.date and (
                visit.date or visit.radiographs[0].id == film.id
            ):
                return visit
        return None

    def preference(self, film: Radiograph) -> tuple[bool, int, bool, bool, str]:
        """Sort by this, and the film that stands for a visit or a patient comes first."""
        if film.traits.side:
            view_rank = 0 if film.traits.side == self.manifest.preferred_side else 2
        else:
            view_rank = 1 if film.traits.view else 3
        labelled = any(not label.disputed for label in self.labels.on(film.id))
        return film.id in self.labels.rejected, view_rank, not labelled, bool(film.flaws), film.id

    def split_of(self, image: str) -> Split:
        return self.splits.of(self.radiographs[image])

    @cached_property
    def groups(self) -> dict[str, list[Radiograph]]:
        """The films that must share a split, with any that were set aside."""
        return split_groups(self.manifest.stored)

    @cached_property
    def linked(self) -> set[str]:
        """Patients who were found, after they were placed, to have films in several splits."""
        mixed = (g for g in self.groups.values() if len(set(map(self.splits.of, g))) > 1)
        return {film.patient for films in mixed for film in films if not film.set_aside}

    def same_dogs_as(self, images: Set[str] = frozenset(), hashes: Sequence[str] = ()) -> set[str]:
        """Every film that may show a dog of these films, given by id or by perceptual hash."""
        stored = self.manifest.stored.values()
        own = {film.id: film.perceptual_hash for film in stored if film.perceptual_hash}
        given = set(images).union(*twins({value: value for value in hashes}, own).values())
        given |= {film.id for film in stored if film.starter_twin and film.starter_twin in hashes}
        touched = (g for g in self.groups.values() if any(film.id in given for film in g))
        return {film.id for films in touched for film in films}

    def labels_of(self, kind: Kind) -> dict[str, Label]:
        return {i: label for i, label in self.labels.of(kind).items() if i in self.radiographs}

    def learnable(self, kind: Kind) -> list[str]:
        """The labelled films that any model, the pre-labeller included, may learn from."""
        labels = self.labels_of(kind).items()
        return [i for i, label in labels if self.radiographs[i].learnable and not label.disputed]

    def unread(self, kind: Kind) -> list[str]:
        """The films outside the test set that have no label and were not rejected."""
        done = self.labels.of(kind).keys() | self.labels.rejected.keys()
        return [i for i, film in self.radiographs.items() if film.learnable and i not in done]

    def training_set(
        self,
        kind: Kind,
        images: Iterable[str],
        *,
        unread: Sequence[str] = (),
        validation: Sequence[str] = (),
    ) -> TrainingSet:
        labels = self.labels.of(kind)

        def drawings(names: Iterable[str]) -> dict[str, Drawing]:
            return {n: Drawing(points=labels[n].points, regions=labels[n].regions) for n in names}

        taught = drawings(sorted(images))
        # A power of two, so that a few new films do not make a model stale.
        offered = min(len(unread), max(MOST_UNREAD, 4 * len(taught)))
        pool = sorted(unread[: 2 ** int(math.log2(offered))]) if offered >= FEWEST_UNREAD else []
        # Scoring this many costs about a fifteenth of an epoch.
        watched = sorted(validation)[: max(FEWEST_WATCHED, len(taught) // 5)]
        return TrainingSet(
            synthetic=any(self.radiographs[image].synthetic for image in (*taught, *pool)),
            labels=taught,
            validation=drawings(watched),
            unread=pool,
            redone=self._redone([*taught, *pool, *watched]),
        )

    def references(self, kind: Kind) -> dict[str, Label]:
        """The labels that a model may be scored against. A test label needs a blind read."""
        return {image: label for image, label in self.labels_of(kind).items() if not label.assisted}

    def held_out(self, kinds: list[Kind], *, learnt: Set[str] = frozenset()) -> HeldOut:
        """The cases that judge a model. `learnt` are the films that the starter's dogs are on."""
        known = self.echo.images.keys() - self.labels.rejected.keys()
        known = known.union(*(self.labels.of(kind) for kind in kinds)) & self.radiographs.keys()
        unseen = [self.radiographs[image] for image in known if self.split_of(image) != "train"]
        apart = [film for film in unseen if film.patient not in self.linked]
        # In this order, a figure that takes one film a patient takes the first.
        kept = sorted((film for film in apart if film.id not in learnt), key=self.preference)
        references = {kind: self.references(kind) for kind in get_args(Kind)}
        cases: dict[Kind, list[Case]] = {kind: [] for kind in kinds}
        echo_cases, assisted = [], set()
        for film in kept:
            common = {"image": film.id, "patient": film.patient, "site": film.site}
            common["split"] = self.splits.of(film)
            for kind in kinds:
                if label := references[kind].get(film.id):
                    case = common | {"label": label, "traits": film.traits}
                    cases[kind].append(Case.model_validate(case))
                elif film.id in self.labels.of(kind):
                    assisted.add(film.id)
            if finding := self.echo.images.get(film.id):
                readers: dict[str, float] = {}
                for labels in references.values():
                    if film.id in labels and not labels[film.id].disputed:
                        readers |= labels[film.id].indices
                echo = {"finding": finding, "readers": readers, "view": film.traits.view}
                echo_cases.append(EchoCase.model_validate(common | echo))
        return HeldOut(
            synthetic=any(film.synthetic for film in kept),
            cases=cases,
            echo=echo_cases,
            linked=len(unseen) - len(apart),
            starter_learnt=len(apart) - len(kept),
            assisted=len(assisted),
            redone=self._redone(film.id for film in kept),
        )

    def _redone(self, images: Iterable[str]) -> dict[str, str]:
        films = (self.radiographs[image] for image in sorted(images))
        return {film.id: film.redone for film in films if film.redone}
