"""Where a server leaves its address and token for the same user's client."""

import os
from pathlib import Path

from platformdirs import user_data_path

TOKEN_FILE = "token"
URL_FILE = "url"


def data_dir() -> Path:
    return Path(os.environ.get("NPUBOLT_DATA_DIR") or user_data_path("npubolt", appauthor=False)).expanduser()
