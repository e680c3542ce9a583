"""Where npubolt keeps things on this machine, such as a server's address and token for the same user's client."""

import os
import sys
from pathlib import Path

from platformdirs import user_data_path

from npubolt import __version__

TOKEN_FILE = "token"
URL_FILE = "url"


def data_dir() -> Path:
    return Path(os.environ.get("NPUBOLT_DATA_DIR") or user_data_path("npubolt", appauthor=False)).expanduser()


def environment_dir() -> Path:
    """Holds what `npubolt-server setup` installs, for every data folder."""
    return Path(sys.prefix, "share", "npubolt")


def setup_mark() -> Path:
    """Exists once that has run to its end."""
    return environment_dir() / f"set-up-{__version__}"
