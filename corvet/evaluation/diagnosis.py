"""diagnosis.json: how well each index predicts the findings of echocardiography."""

from corvet.stats.roc import Auc, Comparison, Table
from corvet.util.documents import Document, Record

DIAGNOSIS_FILE = "diagnosis.json"
READERS = "readers_"  # prefixes the name of an index that the readers measured


class Cutoff(Document):
    name: str  # a rule, or a clinical cutoff
    threshold: float
    inclusive: bool = False
    interval: tuple[float, float] | None = None
    fitted_on: str | None = None  # a split; None where it was fixed beforehand
    fitted_patients: int = 0
    table: Table | None = None  # no patient is scored at a cutoff that their own echo shaped


class Subgroup(Document):
    by: str
    name: str
    positives: int
    negatives: int
    auc: Auc | None
    youden: Table | None


class Accuracy(Document):
    """How well one score predicts one endpoint, on the patients who have both."""

    positives: int
    negatives: int
    no_number: int
    auc: Auc | None = None
    cutoffs: list[Cutoff] = []
    subgroups: list[Subgroup] = []
    message: str | None = None


class Paired(Comparison):
    a: str
    b: str
    patients: int
    difference: float  # a's AUC minus b's


class Endpoint(Document):
    scores: dict[str, Accuracy]
    comparisons: list[Paired]


class EchoCohort(Document):
    films: int
    patients: int
    dated: int  # patients whose film and echo both have a date
    median_days: float | None
    most_days: int | None
    endpoints: dict[str, Endpoint]


class Diagnosis(Record):
    synthetic: bool = False
    cohorts: dict[str, EchoCohort] = {}
    fitted: dict[str, dict[str, list[Cutoff]]] = {}  # by endpoint, then score

    def metrics(self) -> dict[str, float]:
        return {
            f"echo_{split}_{endpoint}_{score}_auc": accuracy.auc.auc
            for split, cohort in self.cohorts.items()
            for endpoint, results in cohort.endpoints.items()
            for score, accuracy in results.scores.items()
            if accuracy.auc
        }
