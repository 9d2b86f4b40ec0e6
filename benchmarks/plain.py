"""What plain use of our libraries does for each job, with none of Corvet's checks."""

import hashlib
import sys
from pathlib import Path


def ingest(films: str, out: str) -> None:
    from PIL import Image

    Path(out).mkdir()
    for file in Path(films).iterdir():
        image = Image.open(file).convert("L")
        image.save(Path(out) / f"{hashlib.sha256(image.tobytes()).hexdigest()}.png")


def agreement(table: str) -> None:
    import numpy as np
    import pandas as pd
    import pingouin

    wide = pd.read_csv(table).pivot(index=["image", "reader"], columns="landmark")

    def length(a: str, b: str) -> pd.Series:
        return np.hypot(wide.x[a] - wide.x[b], wide.y[a] - wide.y[b])

    heart = length("carina", "apex") + length("short_cranial", "short_caudal")
    vhs = (6 * heart / length("t4_cranial", "t9_caudal")).rename("vhs").reset_index()
    print(pingouin.intraclass_corr(vhs, "image", "reader", "vhs"))


def roc(table: str) -> None:
    import pandas as pd
    from scipy.stats import bootstrap
    from sklearn.metrics import roc_auc_score

    rows = pd.read_csv(table)
    options = {"paired": True, "n_resamples": 1000, "method": "percentile", "vectorized": False}
    print(bootstrap((rows.truth, rows.vhs), roc_auc_score, **options).confidence_interval)


if __name__ == "__main__":
    {"ingest": ingest, "agreement": agreement, "roc": roc}[sys.argv[1]](*sys.argv[2:])
