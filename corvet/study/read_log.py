"""The log of every read. Reads are only added, and only their `shown` can be corrected."""

from corvet.domain.annotation import Shown
from corvet.domain.manifest import Withdrawn
from corvet.domain.read import Read, Reads
from corvet.study.folder import Study
from corvet.study.store import Store


class ReadLog:
    """The store's reads, with any that only the snapshot has, as happens in a clone."""

    def __init__(self, study: Study, store: Store, withdrawn: Withdrawn) -> None:
        self._store = store
        self.reads = store.reads()
        self._latest = {read.subject: key for key, read in self.reads.items()}
        self._last = max((read.number for read in self.reads.values()), default=0)
        # An old checkout's snapshot may hold a patient who has since been withdrawn.
        gone = (withdrawn | Withdrawn.load(study.withdrawn)).images
        numbered = {read.number: read for read in self.reads.values()}
        for read in Reads.load(study.reads).reads:
            if read.image not in gone and numbered.get(read.number) != read:
                self.append(read)
                if read.corrections > self.reads[read.id].corrections:
                    self._amend(read.id, shown=read.shown, corrections=read.corrections)

    def append(self, read: Read) -> bool:
        """Add a read if it is new. Gives False if its reader has since replaced it."""
        key = read.id
        if key not in self.reads:
            # A withdrawal leaves gaps, which a clone must keep: audit rounds go by these numbers.
            self._last = max(self._last + 1, read.number)
            self.reads[key] = read
            self._latest[read.subject] = key
            self._amend(key, number=self._last)
        return self._latest[read.subject] == key

    def correct_shown(self, key: str, shown: Shown) -> None:
        """The read keeps its place, since the audit judges each reader's first read."""
        self._amend(key, shown=shown, corrections=self.reads[key].corrections + 1)

    def _amend(self, key: str, **changes: object) -> None:
        self.reads[key] = self.reads[key].model_copy(update=changes)
        self._store.save_read(key, self.reads[key])
