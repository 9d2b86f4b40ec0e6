"""A dvc.lock that was cut short is mended before a run."""

import tarfile
from contextlib import chdir
from pathlib import Path

import pytest
from dvc.repo import Repo

from corvet.flows.stage_task import mend_lock
from corvet.study.freshness import recorded, stale_stages
from support import command

RELEASED_STUDY = Path(__file__).parents[1] / "upgrade" / "release-0.1.0" / "study.tar.xz"


@pytest.fixture(scope="module")
def whole():
    with tarfile.open(RELEASED_STUDY) as archive:
        return archive.extractfile("study/dvc.lock").read()


@pytest.fixture
def study(bench):
    return bench.study


def git(study, *arguments, check=True):
    author = "-c", "user.name=Test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"
    command("git", *author, *arguments, cwd=study.root, check=check)


def test_a_cut_lock_is_restored_or_can_be_used_as_it_is(study, whole):
    study.spare_lock.write_bytes(whole)
    study.lock_file.write_bytes(whole)
    stamps = dict.fromkeys(recorded(study).keys() - {"prepare"}, "")
    two_stages = whole.index(b"  import_reviews:")
    line_ends = [n + 1 for n in range(two_stages) if whole[n : n + 1] == b"\n"]
    kept = 0
    for length in [*line_ends, *range(0, two_stages, 23), *range(512, len(whole), 1024)]:
        study.lock_file.write_bytes(whole[:length])
        mend_lock(study)
        if study.lock_file.read_bytes() != whole:
            kept += 1
            stale_stages(study, stamps)
            for stage in recorded(study).values():
                assert all(output["md5"].encode()[:32] in whole for output in stage["outs"])
                assert all(len(output["md5"]) >= 32 for output in stage["outs"])
            with chdir(study.root), Repo(str(study.root)) as repo:
                assert repo.index.stages
    assert kept


@pytest.mark.parametrize("content", [b"", b"\0" * 512, b"\xff\xfe", b"schema: '2.0'\n"])
def test_a_lock_with_nothing_in_it_is_restored(study, whole, content):
    study.spare_lock.write_bytes(whole)
    study.lock_file.write_bytes(content)
    mend_lock(study)
    assert study.lock_file.read_bytes() == whole


def test_a_whole_lock_is_left_alone_whatever_its_length(study, whole):
    study.spare_lock.write_bytes(b"older")
    padded = whole + b"#" * (512 - len(whole) % 512)
    study.lock_file.write_bytes(padded)
    mend_lock(study)
    assert study.lock_file.read_bytes() == padded


def test_with_no_spare_a_cut_lock_is_removed_unless_git_tracks_it(study, whole):
    cut = whole[: whole.index(b"    outs:")]
    study.lock_file.write_bytes(cut)
    mend_lock(study)
    assert not study.lock_file.exists()
    study.lock_file.write_bytes(cut)
    git(study, "add", "dvc.lock")
    mend_lock(study)
    assert study.lock_file.read_bytes() == cut


def test_a_merge_conflict_is_left_to_the_user(study, whole):
    study.spare_lock.write_bytes(whole)
    git(study, "branch", "theirs")
    for branch, size in ((["-b", "ours"], b"size: 1"), (["theirs"], b"size: 2")):
        git(study, "checkout", *branch)
        study.lock_file.write_bytes(whole.replace(b"size: ", size, 1))
        git(study, "add", "dvc.lock")
        git(study, "commit", "-m", "Run")
    git(study, "merge", "ours", check=False)
    mend_lock(study)
    assert b"<<<<<<<" in study.lock_file.read_bytes()
