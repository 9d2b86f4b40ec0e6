"""The append-only list of reads."""

from corvet.labels.reads import Read, Reads
from corvet.study.store import Store


class Ledger:
    """The store's reads, with any that only the snapshot has, as in a clone."""

    def __init__(self, store: Store, snapshot: Reads) -> None:
        self._store = store
        rows = store.execute("SELECT id, content FROM reads ORDER BY number")
        self.reads = {key: Read.model_validate_json(content) for key, content in rows}
        self._latest: dict[tuple[str, ...], str] = {
            read.subject: key for key, read in self.reads.items()
        }
        self.last = max((read.number for read in self.reads.values()), default=0)
        for read in snapshot.reads:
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
