"""Where things are in a study."""

import re
from functools import cached_property
from pathlib import Path

from corvet.errors import BadFileError, CorvetError
from corvet.protocol.load import load_protocol
from corvet.protocol.model import Kind, Protocol
from corvet.study.params import Params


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
        self.saves = self.inbox / "review"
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
        self.census = self.reports / "data.json"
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
        return make_private(self.root / ".corvet")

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
        return Params.from_yaml(self.params_file)

    @cached_property
    def protocol(self) -> Protocol:
        return load_protocol(self.params.protocol, folder=self.root)

    def check(self) -> None:
        """Raise now, and not an hour into a run, if the settings or the protocol are wrong."""
        judged = [self.protocol.only(kind).main_index for kind in self.protocol.kinds]
        if unknown := self.params.promote.max_index_error.keys() - set(judged):
            reason = f"promote.max_index_error names {min(unknown)}. Use {' or '.join(judged)}"
            raise BadFileError(self.params_file, reason)

    def image(self, image_id: str) -> Path:
        return self.images / f"{image_id}.png"


def _for_each_kind(path: Path) -> dict[Kind, Path]:
    return {"points": path, "regions": path.with_stem(f"{path.stem}_regions")}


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
