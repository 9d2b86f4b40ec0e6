"""What tells apart two animals that have one id: a name, a sex and a birth date."""

from corvet.util.documents import Document


class Particulars(Document):
    """All but the sex are keyed hashes, so they can outlive a withdrawn patient's tags."""

    name: tuple[str, ...] = ()  # its words, sorted
    sex: str | None = None
    born: str = ""
    identity: str = ""  # what a user has written to settle a doubt

    @property
    def weight_of_evidence(self) -> tuple[bool, ...]:
        return bool(self.identity), bool(self.name), bool(self.born), bool(self.sex)

    def differs(self, other: Particulars) -> bool:
        """Whether these may be two animals. Under one name, one other slip is forgiven."""
        if self.identity and other.identity:
            return self.identity != other.identity
        return self._mismatches(other) > (1 if self._shares_name(other) else 0)

    def clearly_differs(self, other: Particulars) -> bool:
        """Whether more separates them than one slip of the keyboard could."""
        if self.identity and other.identity:
            return self.identity != other.identity
        return self._mismatches(other) > 1

    def agrees(self, other: Particulars) -> bool:
        """Whether something shows that these are one animal, and nothing speaks against it."""
        return not self.differs(other) and (
            bool(self.identity and other.identity)
            or self._shares_name(other)
            or bool(self.born and self.born == other.born)
        )

    def _mismatches(self, other: Particulars) -> int:
        pairs = (self.born, other.born), (self.sex, other.sex)
        count = sum(bool(mine and theirs and mine != theirs) for mine, theirs in pairs)
        return count + bool(self.name and other.name and not self._shares_name(other))

    def _shares_name(self, other: Particulars) -> bool:
        """Rex may be Smith^Rex, but Smith^Max is another of Smith's dogs."""
        shorter, longer = sorted((set(self.name), set(other.name)), key=len)
        return bool(shorter) and shorter <= longer
