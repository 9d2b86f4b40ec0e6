"""Where things are in a study."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

from corvet.domain.protocol import Kind, Protocol
from corvet.domain.recipe import preferring_starter
from corvet.domain.task import SUFFIXES, Task
from corvet.errors import BadFileError, CorvetError
from corvet.inference.starter import STARTER_FOLDER, load_starter
from corvet.io.protocols.load import load_protocol
from corvet.study.params import Params
from corvet.util.source_hash import code_digest

RECIPE_SECTIONS = {
    model + suffix: kind for kind, suffix in SUFFIXES.items() for model in ("prelabel", "train")
}
OVERLAYS: dict[Kind, str] = {"points": "overlays", "regions": "outline-overlays"}


class Study:
    def __init__(self, root: Path) -> None:
        self.root = usable_root(root)
        self.params_file, self.graph_file = self.root / "params.yaml", self.root / "dvc.yaml"
        if not (self.params_file.is_file() and self.graph_file.is_file()):
            raise CorvetError(
                f"{self.root} is not a study: it lacks params.yaml or dvc.yaml. "
                "Name one with `corvet -C DIR`, or make one with `corvet init DIR`."
            )
        self.lock_file = self.root / "dvc.lock"

        data = self.root / "data"
        self.inbox = data / "inbox"
        self.worksheets = data / "worksheets"
        self.outline_tasks = self.worksheets / "outlines.csv"
        self.outline_files = self.worksheets / "outlines"
        self.stamps = data / "stamps"
        self.images = data / "images"
        self.manifest = data / "manifest.json"
        self.reads = data / "reads.json"
        self.labels = data / "labels.json"
        self.echo = data / "echo.json"
        self.prelabels = data / "prelabels.json"
        self.splits = data / "splits.json"
        self.training = _for_each_kind(data / "training.json")
        self.held_out = data / "held_out.json"

        self.prelabel_model = self.root / "models" / "prelabel"
        self.trained_model = _for_each_kind(self.root / "models" / "trained")
        self.release = self.root / "models" / "release"

        self.reports = self.root / "reports"
        self.summary = self.reports / "data.json"
        self.data_page = self.reports / "data.html"
        self.audit = self.reports / "agreement.json"
        self.audit_page = self.reports / "audit.html"
        self.verdict = self.reports / "gate.json"
        self.loss = _for_each_kind(self.reports / "loss.csv")
        self.evaluation = self.reports / "evaluation"
        self.report = self.evaluation / "report.html"
        self.registration = self.reports / "registration.json"

    @cached_property
    def private(self) -> Path:
        """The key, the index of names and the store of reads: for this machine alone."""
        folder = make_private(self.root / ".corvet")
        # `git clean -x` removes ignored folders, but spares one that is a repository itself.
        if not (head := folder / ".git" / "HEAD").exists():
            for name in ("objects", "refs"):
                (head.parent / name).mkdir(parents=True, exist_ok=True)
            head.write_text("ref: refs/heads/unused\n")
        return folder

    @property
    def saves(self) -> Path:
        """The review app's saves, a file each. Runs take them in as part of the inbox."""
        return self.private / "saves"

    @property
    def withdrawn(self) -> Path:
        """Kept apart from the manifest too, so that checking out an old one brings nobody back."""
        return self.private / "withdrawn.json"

    @property
    def spare_lock(self) -> Path:
        return self.private / "spare.lock.yaml"

    @property
    def own_echo(self) -> Path:
        return self.private / "echo.json"

    @cached_property
    def params(self) -> Params:
        """As written, and with each model that can starting from the starter."""
        known = [kind for kind in self.protocol.kinds if self._starter_knows(kind)]
        sections = [name for name, kind in RECIPE_SECTIONS.items() if kind in known]

        def complete(given: Any) -> Any:
            return given | {name: preferring_starter(given[name]) for name in sections}

        return Params.from_yaml(self.params_file, complete) if sections else self._written

    @cached_property
    def _written(self) -> Params:
        return Params.from_yaml(self.params_file)

    @cached_property
    def protocol(self) -> Protocol:
        return load_protocol(self._written.protocol, folder=self.root)

    @cached_property
    def tasks(self) -> list[Task]:
        return Task.all_of(self.protocol)

    def code_digest(self, module: str) -> str:
        return code_digest(module, cache_file=self.private / "code.json")

    @property
    def starter(self) -> Path:
        """The folder of the starter model, whose disc finder the study counts with."""
        return self.root / self._written.starter if self._written.starter else STARTER_FOLDER

    def _starter_knows(self, kind: Kind) -> bool:
        """Whether it has learnt everything that the protocol draws for this kind of label."""
        if not self.protocol.starter:
            return False
        own, known = self.protocol.only(kind), load_starter(self.starter).protocol
        return {*own.landmarks} <= {*known.landmarks} and {*own.regions} <= {*known.regions}

    def check(self) -> None:
        """Raise now, and not an hour into a run, if the settings or the protocol are wrong."""
        judged = [task.protocol.main_index for task in self.tasks]
        if unknown := self.params.promote.max_index_error.keys() - set(judged):
            reason = f"promote.max_index_error names {min(unknown)}. Use {' or '.join(judged)}"
            raise BadFileError(self.params_file, reason)
        for name, kind in RECIPE_SECTIONS.items():
            wanted = getattr(getattr(self.params, name), "from_starter", False)
            if wanted and kind in self.protocol.kinds and not self._starter_knows(kind):
                reason = f"the starter does not know this protocol. Make {name}.from_starter null"
                raise BadFileError(self.params_file, reason)

    def image(self, image_id: str) -> Path:
        return self.images / f"{image_id}.png"

    def thumbnail(self, image_id: str) -> Path:
        return self.private / "sketches" / f"{image_id}.npy"

    def overlay(self, image_id: str, kind: Kind) -> Path:
        """Where a film's pre-label is drawn, for readers who use a worksheet."""
        return self.worksheets / OVERLAYS[kind] / f"{image_id}.jpg"

    def drop_derived_pictures(self, image_id: str) -> None:
        for path in (self.thumbnail(image_id), *(self.overlay(image_id, k) for k in OVERLAYS)):
            path.unlink(missing_ok=True)


def _for_each_kind(path: Path) -> dict[Kind, Path]:
    return {kind: path.with_stem(path.stem + suffix) for kind, suffix in SUFFIXES.items()}


def usable_root(folder: Path) -> Path:
    root = folder.resolve()
    # Prefect and MLflow take their databases as URLs, in which these would name another file.
    if found := re.search(r"\?|%[0-9a-fA-F]{2}", str(root)):
        raise CorvetError(f"A study's path cannot hold {found[0]!r}: {root}. Rename the folder.")
    return root


def make_private(folder: Path) -> Path:
    """Make a folder that git ignores and that the world outside the owner's group cannot open."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o770, exist_ok=True)
    if not (ignore := folder / ".gitignore").exists():
        ignore.write_text("*\n")
    return folder
