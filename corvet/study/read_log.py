"""The append-only list of reads."""

from corvet.domain.manifest import Withdrawn
from corvet.domain.read import Read, Reads
from corvet.study.folder import Study
from corvet.study.store import Store


class Ledger:
    """The store's reads, with any that only the snapshot has, as in a clone."""

    def __init__(self, study: Study, store: Store, withdrawn: Withdrawn) -> None:
        self._store = store
        rows = store.execute("SELECT id, content FROM reads ORDER BY number")
        self.reads = {key: Read.model_validate_json(content) for key, content in rows}
        self._latest: dict[tuple[str, ...], str] = {
            read.subject: key for key, read in self.reads.items()
        }
        self.last = max((read.number for read in self.reads.values()), default=0)
        # An old checkout's snapshot may hold a patient who has since been withdrawn.
        gone = (withdrawn | Withdrawn.load(study.withdrawn)).images
        numbered = {read.number: read for read in self.reads.values()}
        for read in Reads.load(study.reads).reads:
            if read.image not in gone and numbered.get(read.number) != read:
                self.append(read)

    def append(self, read: Read) -> bool:
        """False where the read is one that its reader has since replaced."""
        key = read.id
        if key not in self.reads:
            # A withdrawal leaves gaps, which a clone must keep: audit rounds go by these numbers.
            self.last = max(self.last + 1, read.number)
            read = self.reads[key] = read.model_copy(update={"number": self.last})
            self._latest[read.subject] = key
            row = (read.number, key, read.model_dump_json())
            self._store.execute("INSERT INTO reads (number, id, content) VALUES (?, ?, ?)", row)
        return self._latest[read.subject] == key
