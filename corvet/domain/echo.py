"""echo.json: each film's echocardiography, with no date and no name."""

from corvet.domain.protocol import EchoValue
from corvet.util.documents import Document, Record


class Finding(Document):
    values: dict[EchoValue, float]
    days: int | None = None  # from the film to the echo, where both have a date
    weight_kg: float | None = None
    breed: str | None = None

    def reaches(self, endpoint: dict[EchoValue, float]) -> bool | None:
        """None unless all its values are known, or negative cases would be the easier to keep."""
        if not endpoint.keys() <= self.values.keys():
            return None
        return all(self.values[name] >= least for name, least in endpoint.items())


class Findings(Record):
    images: dict[str, Finding] = {}
