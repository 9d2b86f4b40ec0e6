"""The real server, over HTTP."""

import ssl
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import httpx
import pytest

from corvet.domain.manifest import Manifest
from corvet.stages.runner import run_stage
from support import command, corvet, film, named_with


@pytest.fixture
def images(bench, raw):
    bench.add(*(film(raw / f"{n}.png", n) for n in range(2))).run()
    return list(Manifest.load(bench.study.manifest).images)


def client(link, **options):
    base, token = link.split("#")
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=base, headers=headers, trust_env=False, **options)


def work(image, vhs=10):
    return {"image": image, "shown": "nothing", "purpose": "read", "points": named_with(vhs)}


def test_no_save_is_lost_to_another_reader_a_run_or_a_kill(bench, images, serve):
    process, links = serve("--reader", "ana", "--reader", "bo", people=2)
    answered = []

    def keep_saving(reader):
        with client(links[reader]) as own:
            for vhs in count(8, 0.001):
                try:
                    own.post("api/save", json=work(images[0], vhs)).raise_for_status()
                except httpx.TransportError:
                    return
                answered.append((reader, named_with(vhs)["apex"][1]))

    with ThreadPoolExecutor() as pool:
        savers = [pool.submit(keep_saving, reader) for reader in links]
        for stage in ("prepare", "ingest", "import_reviews"):
            before = len(answered)
            while len(answered) < before + 20 and not any(one.done() for one in savers):
                time.sleep(0.01)
            run_stage(bench.study, stage)
        process.kill()
    assert [one.result() for one in savers] == [None, None]
    assert 0 < len(bench.reads()) < len(answered)
    stored = {(read.reader, read.points["apex"][1]) for read in bench.run().reads()}
    assert (stored >= set(answered), bench.refused()) == (True, {})


def test_what_the_server_refuses(bench, images, serve):
    link = serve("--reader", "ana")[1]["ana"]
    with client(link) as own, client(link + "x") as stranger:
        assert link.startswith("http://127.0.0.1:")
        picture = f"api/images/{images[0]}"
        assert (own.get(picture).status_code, stranger.get(picture).status_code) == (200, 401)
        assert stranger.post("api/save", json=work(images[0])).status_code == 401
        assert own.get(picture, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
        for path in ("api/images/..%2Fmanifest.json", "api/images/other", "%2E%2E/web.py", "docs"):
            assert own.get(path).status_code in (400, 404), path
        assert own.post("api/save", content=b" " * 1_000_001).status_code == 413
        for change, why in (
            ({"points": named_with(10) | {"t9_caudal": [24, 1]}}, "outside the plausible"),
            ({"points": named_with(40)}, "apex lies outside the image"),
            ({"points": {"apex": [1, 1]}}, "lacks carina"),
            ({"points": {}}, "not finished"),
            ({"reader": "bo"}, "not valid"),
        ):
            assert why in own.post("api/save", json=work(images[0]) | change).text
    assert not bench.study.saves.exists()


def test_sharing_takes_tls_and_old_links_can_be_ended(bench, images, serve, tmp_path):
    assert "--tls" in corvet(bench.root, "review", "--host", "0.0.0.0", check=False).stderr
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    names = ("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    command(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        *names,
        "-out",
        cert,
        "-keyout",
        key,
    )
    old = serve("--reader", "ana")[1]["ana"].split("#")[1]
    link = serve("--reader", "ana", "--tls", cert, key, "--new-links")[1]["ana"]
    with client(link, verify=ssl.create_default_context(cafile=cert)) as own:
        assert own.get("api/setup").json()["name"] == "ana"
        assert own.get("api/setup", headers={"Authorization": f"Bearer {old}"}).status_code == 401
