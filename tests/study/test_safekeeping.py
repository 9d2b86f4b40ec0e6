"""No git or DVC command loses a film or a read, and a backup holds them all."""

import random
import shutil
import threading
from itertools import count

import pytest

from commands import Commands
from corvet.domain.read import Reads
from corvet.io.annotations.saves import Work
from corvet.labelling.app.access import Person
from corvet.labelling.app.desk import Desk
from support import command, film, mat, named_with

GIT = ("git", "-c", "user.name=T", "-c", "user.email=t@example.org")


class Clinic:
    """Keeps its own account of what the study must hold."""

    def __init__(self, cli, raw):
        self.cli, self.raw, self._numbers = cli, raw, count()
        self.films, self.reads, self._waiting = set(), 0, set()

    def shell(self, *words):
        return command(*words, cwd=self.cli.root, check=False)

    def add(self):
        name = f"{next(self._numbers)}.png"
        self.cli.add(film(self.raw / name, int(name[:-4])), mat(self.raw / f"{name[:-4]}.mat", 9))
        self._waiting.add(name)

    def save(self):
        desk = Desk(self.cli.root)
        for image in list(desk.plan.cohort.radiographs)[:1]:
            work = Work(image=image, shown="nothing", purpose="read", points=named_with(10))
            desk.save(Person(f"reader{next(self._numbers)}", False), work)
            self.reads += 1

    def run(self):
        command("dvc", "repro", "import_reviews", cwd=self.cli.root)
        self.films |= self._waiting
        self.reads += len(self._waiting)
        self._waiting.clear()
        study = self.cli.study
        assert self.cli.films().keys() == self.films
        assert all(study.image(image).exists() for image in self.cli.films("image").values())
        assert len(Reads.load(study.reads).reads) == self.reads

    def empty_the_inbox(self):
        if self._waiting:  # The manual allows it only once a run has taken the files in.
            self.run()
        shutil.rmtree(self.cli.study.inbox, ignore_errors=True)

    def commit(self):
        self.shell(*GIT, "add", "-A")
        self.shell(*GIT, "commit", "-m", "Run")

    def git_checkout(self):
        self.shell(*GIT, "checkout", ".")

    def git_checkout_an_old_commit(self):
        self.shell(*GIT, "checkout", "--force", "HEAD~")

    def git_clean(self):
        self.shell(*GIT, "clean", "-fd")

    def git_clean_ignored_files_too(self):
        self.empty_the_inbox()
        self.shell(*GIT, "clean", "-fdx")

    def dvc_checkout(self):
        self.shell("dvc", "checkout", "--force")

    def dvc_gc(self):
        self.shell("dvc", "gc", "--workspace", "--force")


@pytest.fixture
def clinic(cli, raw):
    clinic = Clinic(cli, raw)
    clinic.add()
    clinic.add()
    clinic.run()
    clinic.commit()
    return clinic


def test_films_outlive_a_checkout_and_a_collection_and_take_no_more_disk(clinic):
    for _ in range(4):
        clinic.add()
    clinic.empty_the_inbox()
    study = clinic.cli.study
    kept = {path.stat().st_ino for path in (study.private / "kept" / "films").iterdir()}
    cached = {path.stat().st_ino for path in (study.root / ".dvc" / "cache").rglob("*")}
    assert (len(kept), kept <= cached) == (6, True)
    for step in (clinic.save, clinic.git_checkout, clinic.dvc_checkout, clinic.dvc_gc):
        step()
    assert (len(list(study.images.iterdir())), clinic.cli.status()["state"]) == (2, "stale")
    clinic.run()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_no_sequence_of_commands_loses_a_film_or_a_read(clinic, seed):
    steps = [name for name in vars(Clinic) if not name.startswith("_") and name != "shell"]
    steps += ["add", "add", "save", "git_checkout", "dvc_checkout", "dvc_gc"]
    random.Random(seed).shuffle(steps)
    for name in [*steps, "run"]:
        getattr(clinic, name)()


def test_films_that_two_copies_took_in_are_joined(cli, raw, tmp_path):
    cli.add(film(raw / "a.png", 0)).run()
    other = Commands(shutil.copytree(cli.root, tmp_path / "other"), raw)
    other.add(film(raw / "b.png", 1), mat(raw / "b.mat", 9)).run()
    cli.add(film(raw / "c.png", 2), mat(raw / "c.mat", 10)).run()
    shutil.rmtree(cli.root / "data")
    shutil.copytree(other.root / "data", cli.root / "data", ignore=shutil.ignore_patterns("inbox"))
    status = cli.run().status()
    assert (status["images"], status["labelled"], len(list(cli.study.images.iterdir()))) == (
        3,
        2,
        3,
    )


def test_a_backup_made_while_a_reader_saves_restores_everything(cli, raw, tmp_path):
    cli.add(film(raw / "a.png", 0), mat(raw / "a.mat", 9)).run().add(film(raw / "waiting.png", 1))
    desk, saved, done = Desk(cli.root), [], threading.Event()
    (image,) = desk.plan.cohort.radiographs

    def save():
        work = Work(image=image, shown="nothing", purpose="read", points=named_with(10))
        saved.append(desk.save(Person(f"reader{len(saved)}", False), work))

    def read():
        while not done.wait(0.005):
            save()

    save()
    (reader := threading.Thread(target=read)).start()
    before = len(saved)
    cli("backup", backup := tmp_path / "backup")
    done.set()
    reader.join()
    shutil.rmtree(cli.root)
    cli.root = tmp_path
    cli("restore", backup, tmp_path / "restored")
    restored = Commands(tmp_path / "restored", raw)
    assert restored.study.image(image).exists()
    assert list(restored.run().films()) == ["a.png", "waiting.png"]
    assert 1 + before <= len(Reads.load(restored.study.reads).reads) <= 1 + len(saved)
    assert command("git", "log", cwd=restored.root).stdout
    assert backup.stat().st_mode & 0o077 == 0
    assert "is not empty" in cli("restore", backup, restored.root, fails=True)
    (backup / "study" / ".corvet" / "key").write_text("rot")
    assert "key: is missing or changed" in cli("restore", backup, tmp_path / "new", fails=True)
    assert not (tmp_path / "new").exists()


def test_add_names_a_broken_link_and_takes_the_rest(cli, raw):
    film(raw / "a.png", 0)
    (raw / "share").symlink_to(raw / "unmounted")
    assert "share: is a link to something that is not there" in cli("add", raw, fails=True)
    assert list(cli.run().films()) == ["a.png"]
    (cli.study.inbox / "dropped.png").symlink_to(raw / "unmounted")
    assert list(cli.run().problems("refused")) == ["dropped.png"]


def test_predictions_are_kept_from_other_users_and_from_git(cli, raw, tmp_path):
    out = tmp_path / "repository" / "results"
    command("git", "init", out.parent)
    cli("predict", film(raw / "a.png", 0), "--model", "starter", "--out", out)
    assert (out.stat().st_mode & 0o077, (out / "predictions.csv").exists()) == (0, True)
    assert command("git", "status", "--porcelain", cwd=out).stdout == ""
    # A folder that holds the user's other files stays as it is, apart from the results.
    (notes := out.parent / "notes.txt").touch()
    cli("predict", raw / "a.png", "--model", "starter", "--out", out.parent)
    assert command("git", "status", "--porcelain", cwd=out).stdout == f"?? {notes.name}\n"
    modes = [
        (out.parent / name).stat().st_mode & 0o077 for name in ("pages", "predictions.csv", ".")
    ]
    assert list(map(bool, modes)) == [False, False, True]
