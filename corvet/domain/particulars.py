"""What tells apart two animals that have one id: a name, a sex and a birth date."""

from corvet.util.documents import Document


class Particulars(Document):
    """All but the sex are keyed hashes.

    The name and the birth date are hashed together with the id, so they can be compared only under
    one id. Nobody can tell from them which dogs share an owner or a birthday.
    """

    id: str = ""  # the pseudonym of the PatientID, without its site
    name: tuple[str, ...] = ()  # its words, sorted
    sex: str | None = None
    born: str = ""
    year_born: str = ""
    animal: str = ""  # the name and the birth date together, without the id
    identities: tuple[tuple[str, str], ...] = ()  # each table that gave it a word, and the word

    @property
    def weight_of_evidence(self) -> tuple[int, ...]:
        return len(self.identities), len(self.name), bool(self.born), bool(self.sex)

    def declared_same(self, other: Particulars) -> bool | None:
        """What the last table of identities to name both says. A word means nothing elsewhere."""
        theirs = dict(other.identities)
        verdicts = [word == theirs[table] for table, word in self.identities if table in theirs]
        return verdicts[-1] if verdicts else None

    def differs(self, other: Particulars) -> bool:
        """Whether these may be two animals. Under one name, a small slip is forgiven."""
        if (declared := self.declared_same(other)) is not None:
            return not declared
        mismatches = self._mismatches(other)
        same_year = bool(self.year_born) and self.year_born == other.year_born
        return mismatches > (1 if same_year and self._shares_name(other) else 0)

    def clearly_differs(self, other: Particulars) -> bool:
        """Whether more separates them than one slip of the keyboard could."""
        declared = self.declared_same(other)
        return self._mismatches(other) > 1 if declared is None else not declared

    def agrees(self, other: Particulars) -> bool:
        """Whether something shows that these are one animal, and nothing speaks against it."""
        if (declared := self.declared_same(other)) is not None:
            return declared
        same_birth = bool(self.born) and self.born == other.born
        return (same_birth or self._shares_name(other)) and not self.differs(other)

    def _mismatches(self, other: Particulars) -> int:
        count = int(bool(self.sex and other.sex and self.sex != other.sex))
        if self.id == other.id:
            count += bool(self.born and other.born and self.born != other.born)
            count += bool(self.name and other.name and not self._shares_name(other))
        return count

    def _shares_name(self, other: Particulars) -> bool:
        """Rex may be Smith^Rex, but Smith^Max is another of Smith's dogs."""
        shorter, longer = sorted((set(self.name), set(other.name)), key=len)
        return bool(shorter) and shorter <= longer


UNKNOWN = Particulars()
