"""Sixteen clients send `corvet serve` good and bad uploads, while its memory is watched."""

import argparse
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import httpx
import psutil
from common import listening

from corvet.synthetic.dog import draw_dog

CLIENTS = 16


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    films = [cv2.resize(draw_dog(n).pixels, None, fx=1 + n % 3, fy=1 + n % 3) for n in range(6)]
    good = [cv2.imencode(".png", film)[1].tobytes() for film in films]
    uploads = [
        *good,
        b"",
        b"junk",
        good[0][:5000],
        bytes(128) + b"DICM" + bytes(9),
        bytes(21_000_000),
    ]
    with listening("serve", "--max-mb", 20, "--model", options.model) as (address, pid):
        end, memory = time.time() + options.seconds, []
        with ThreadPoolExecutor(CLIENTS) as pool:
            jobs = [pool.submit(send, address, uploads, end) for _ in range(CLIENTS)]
            while time.time() < end:
                time.sleep(10)
                memory.append(psutil.Process(pid).memory_info().rss // 1_000_000)
        print(f"answers by status: {dict(sum((job.result() for job in jobs), Counter()))}")
        print(f"MB every 10 s: {memory}; then {httpx.get(f'{address}/health').json()}")


def send(address: str, uploads: list[bytes], end: float) -> Counter[int]:
    answers = Counter[int]()
    with httpx.Client(base_url=address, timeout=60) as client:
        while time.time() < end:
            upload = random.choice(uploads)
            body = random.choice([{"content": upload}, {"files": {"file": upload}}])
            answers[client.post(random.choice(["/predict", "/page"]), **body).status_code] += 1
    return answers


if __name__ == "__main__":
    main()
