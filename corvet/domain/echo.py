"""echo.json: each film's echocardiography, with no date and no name."""

from corvet.domain.protocol import EchoValue
from corvet.util.documents import Document, Record


class Finding(Document):
    values: dict[EchoValue, float]
    days: int | None = None  # from the film to the echo, where both have a date
    weight_kg: float | None = None
    breed: str | None = None

    def reaches(self, endpoint: dict[EchoValue, float]) -> bool | None:
        """Tell whether the endpoint is met, or return None if any of its values is unknown.

        One low value could settle a negative, but negatives would then be kept more often.
        """
        if not endpoint.keys() <= self.values.keys():
            return None
        return all(self.values[name] >= least for name, least in endpoint.items())


class Findings(Record):
    images: dict[str, Finding] = {}
