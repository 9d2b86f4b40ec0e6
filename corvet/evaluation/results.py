"""evaluation.json: a released model's figures."""

from pathlib import Path

from corvet.audit.verdict import Verdict
from corvet.evaluation.diagnosis import DIAGNOSIS_FILE, Diagnosis
from corvet.inference.calibration import ErrorInterval
from corvet.inference.card import part_folders
from corvet.stats.agreement import BlandAltman
from corvet.stats.roc import Auc, Table
from corvet.util.documents import Document, Record

EVALUATION_FILE = "evaluation.json"
PART_PREFIXES = ("", "regions_")  # these start the names of each part's figures, files and checks


class ClassFigures(Document):
    """One class against the rest. A figure is None where there is no case to count."""

    auc: float | None
    precision: float | None
    sensitivity: float | None
    specificity: float | None


class Benchmark(Document):
    mse: float | None = None
    mae: float | None = None
    mape: float | None = None
    accuracy: float | None = None
    classes: dict[str, ClassFigures] = {}


class RegionFigures(Document):
    dice: float
    precision: float
    recall: float


class SizeFigures(Document):
    """The model's sizes regressed on the readers'. The fit is None with too few for a line."""

    relative_error: float
    pearson: float | None = None
    spearman: float | None = None
    slope: float | None = None


class SubgroupScores(Document):
    """A subgroup's figures, from one film for each patient."""

    by: str
    name: str
    patients: int
    refused: int
    mae: float | None
    interval: tuple[float, float] | None


class Scores(Document):
    """Point errors, `regions` and `benchmark` cover every image. The rest omit refused ones."""

    images: int
    patients: int
    refused: int
    benchmark: Benchmark = Benchmark()
    regions: dict[str, RegionFigures] = {}
    sizes: dict[str, SizeFigures] = {}
    point_error_px: float | None = None
    point_error_units: float | None = None  # in units of the index: vertebrae, for VHS
    landmark_errors_units: dict[str, float] = {}
    mae: float | None = None
    mae_interval: tuple[float, float] | None = None
    subgroups: list[SubgroupScores] = []
    flags: dict[str, int] = {}
    worst: dict[str, float] = {}  # model minus readers, by image
    agreement: BlandAltman | None = None  # model minus readers
    accuracy: float | None = None
    confusion: list[list[int]] | None = None  # a row for each of the readers' classes
    auc: Auc | None = None
    cutoff: Table | None = None  # never scored on the patients who chose it
    coverage: float | None = None  # likewise
    notes: list[str] = []

    @property
    def refusal_rate(self) -> float:
        return self.refused / self.images


class Evaluation(Record):
    synthetic: bool
    index: str
    audit: Verdict
    interval: ErrorInterval | None
    youden_threshold: float | None
    cohorts: dict[str, Scores]
    headline: str | None  # the cohort to quote: "test" where there is one
    notes: list[str]
    images: list[str]  # every image that was held out

    def metrics(self) -> dict[str, float]:
        """Flatten the figures into one table, for DVC and MLflow."""
        figures = {
            "youden_threshold": self.youden_threshold,
            "interval_half_width": self.interval.half_width if self.interval else None,
        }
        for cohort, scores in self.cohorts.items():
            figures |= {f"{cohort}_{name}": value for name, value in _flat(scores).items()}
        return {name: value for name, value in figures.items() if value is not None}


def evaluations(release: Path) -> dict[str, Evaluation]:
    """Load the evaluation of each part of a release, by the part's prefix."""
    parts = zip(PART_PREFIXES, part_folders(release), strict=False)
    return {prefix: Evaluation.from_json(part / EVALUATION_FILE) for prefix, part in parts}


def release_metrics(folder: Path) -> dict[str, float]:
    metrics = {
        prefix + name: value
        for prefix, evaluation in evaluations(folder).items()
        for name, value in evaluation.metrics().items()
    }
    return metrics | Diagnosis.load(folder / DIAGNOSIS_FILE).metrics()


def _flat(scores: Scores) -> dict[str, float | None]:
    names = ("images", "refusal_rate", "mae", "point_error_px", "point_error_units", "accuracy")
    flat = {name: getattr(scores, name) for name in (*names, "coverage")}
    paper = scores.benchmark.model_dump()
    for name, figures in paper.pop("classes").items():
        paper |= {f"{name}_{key}": value for key, value in figures.items()}
    flat |= {f"benchmark_{key}": value for key, value in paper.items()}
    for name, figures in (*scores.regions.items(), *scores.sizes.items()):
        flat |= {f"{name}_{key}": value for key, value in figures}
    if limits := scores.agreement:
        flat |= {"bias": limits.bias, "limit_low": limits.low, "limit_high": limits.high}
    if area := scores.auc:
        flat |= {"auc": area.auc, "auc_low": area.low, "auc_high": area.high}
    if cutoff := scores.cutoff:
        rates = {"sensitivity": cutoff.sensitivity, "specificity": cutoff.specificity}
        flat |= {name: rate.value for name, rate in rates.items() if rate}
    return flat
