"""A study driven by Corvet's own commands, in this process so that tests stay quick."""

import json
from pathlib import Path

from click.testing import CliRunner

from corvet.cli.main import main
from corvet.study.folder import Study


class Commands:
    def __init__(self, root, raw):
        self.root, self.raw = root, raw
        self.study = Study(root)

    def __call__(self, *arguments, fails=False):
        result = CliRunner().invoke(main, ["-C", *map(str, (self.root, *arguments))])
        if result.exception and not isinstance(result.exception, SystemExit):
            raise result.exception
        assert bool(result.exit_code) == fails, result.output
        return result.stdout if not fails else result.output

    def add(self, *arguments):
        self("add", *arguments)
        return self

    def run(self, *later):
        """The stages as `dvc repro` calls them."""
        for name in ("prepare", "ingest", "import_reviews", *later):
            self("stage", name)
        return self

    def status(self):
        return json.loads(self("status", "--json", "--images"))

    def films(self, key=None):
        """By the path under `raw`: the whole row, or one of its values."""
        rows = self.status()["catalogue"]
        named = {Path(row["file"]).relative_to(self.raw).as_posix(): row for row in rows}
        return {name: row[key] if key else row for name, row in named.items()}

    def problems(self, kind):
        """The reasons under `refused` or `notes`, by file name, less those on a film's flaws."""
        reasons = {}
        for problem in self.status()[kind]:
            if not problem["reason"].startswith("kept, though"):
                name = Path(problem["file"]).name
                reasons[name] = f"{reasons.get(name, '')} {problem['reason']}".strip()
        return reasons
