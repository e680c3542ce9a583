import io
from pathlib import Path

import numpy as np

from npubolt.debug.tiles import Window
from tests.debugger import kernels


def line_of(text):
    lines = Path(kernels.__file__).read_text().split("\n")
    return next(number for number, line in enumerate(lines, 1) if text in line)


def run_to(debugger, text, cursor=None, move="continue"):
    cursor = cursor or debugger.cursor(0)
    cursor, reason = debugger.move(cursor, move, [debugger.breakpoint(cursor, str(text))])
    assert reason.startswith("Stopped by")
    return cursor


def whole(debugger, cursor, expression):
    return debugger.tile(cursor, expression, Window(rows=10_000, columns=10_000))


def values(debugger, cursor, expression, dtype=np.float32):
    """NaN for what is undefined."""
    tile = whole(debugger, cursor, expression)
    return np.array([float(text.replace("?", "nan")) for row in tile.rows for text in row.values], dtype).reshape(
        tile.shape
    )


def submit_softmax(client, scores):
    """Records the second of two programs, which takes the odd rows."""
    saved = io.BytesIO()
    np.save(saved, scores)
    tensors = {"scores": {"file": "scores.npy"}, "weights": {"shape": scores.shape, "dtype": "float32"}}
    job = client.submit(
        files={"kernels.py": Path(kernels.__file__).read_text(), "scores.npy": saved.getvalue()},
        launch={"kernel": "softmax", "grid": [2], "args": tensors},
        record={"program": 1},
        wait=120,
    )
    assert job.status == "passed", job.findings
    return job
