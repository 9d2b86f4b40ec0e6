import pytest

from corvet.errors import CorvetError
from corvet.status.state import status
from corvet.study.create import create_study


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("min_labels", "min_lables", r"gate.min_lables: not a known key. Did you mean min_labels"),
        ("test_share: 0.2", "test_share: 20", r"ingest.test_share: .*less than 1, not 20"),
        ("size: null", "size: 250", r"train.size: .*multiple of 32"),
        ("size: null", "sise: null", r"train.sise: not a known key. Did you mean size"),
        ("batch: null", "batch: true", r"train.batch"),
        ("preset: heatmap", "preset: pvt", r"train: `preset` must be one of heatmap"),
        ("fusion: null", "fusion: 2", r"train: the heatmap preset has no `fusion`"),
        ("processes: 1", "processes: 3", r"batch of 4 cannot be shared by 3 processes"),
        ("processes: 1", "machines: 2", r"Set MASTER_ADDR, MASTER_PORT, NODE_RANK on each"),
        ("preset: few_shot", "preset: rvt\n  loss: ce", r"prelabel: pre-labels are points"),
        ("min_icc: 0.75", "min_icc: .nan", r"gate.min_icc"),
        ("min_images: 30", "min_images: yes", r"gate.min_images"),
        ("min_images: 30", "min_images: true", r"gate.min_images"),
        (
            "encoder: null",
            "encoder: mobilenetv3_large_101",
            r"timm has no encoder 'mobilenetv3_large_101'",
        ),
        ("exclude: {}", "exclude: {007: slips}", r"line \d+: a key is not text"),
        ("consent: null", "consent: 2024-02-30", r"not valid YAML.*day 30 must be in range"),
        ("test_share: 0.2", "test_share: 20%", r"not '20%'. Write it as 0.2"),
        ("protocol: vhs", "protocol: vsh", r"no protocol 'vsh'"),
        ("gate:\n", "gate:\n  min_icc: 0.1\n", r"(?s)not valid YAML.*duplicate key"),
    ],
)
def test_a_wrong_setting_stops_the_run_before_any_work(bench, old, new, message):
    path = bench.root / "params.yaml"
    original = path.read_text()
    assert old in original
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(CorvetError, match=message):
        bench.run()
    assert not bench.study.manifest.exists()
    assert status(bench.study).state == "failed"
    path.write_text(original)
    assert status(bench.study).state == "empty"


def test_init_overwrites_nothing(tmp_path):
    (tmp_path / "params.yaml").write_text("mine")
    with pytest.raises(CorvetError, match=r"already has params\.yaml"):
        create_study(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["params.yaml"]


def test_a_study_keeps_its_own_protocol_file(tmp_path):
    from corvet.io.protocols.load import BUILT_IN

    own = tmp_path / "mine.yaml"
    own.write_text(BUILT_IN["vhs"].read_text().replace("name: vhs", "name: mine"))
    study = create_study(tmp_path / "study", protocol=str(own))
    own.unlink()
    assert study.protocol.name == "mine"


def test_a_path_that_a_database_url_would_misread_is_refused(tmp_path):
    with pytest.raises(CorvetError, match="cannot hold '%20'"):
        create_study(tmp_path / "my%20study")
