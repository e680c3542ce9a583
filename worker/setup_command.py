"""`npubolt-server setup`: prepares what a worker's first start otherwise would."""

import importlib.util
import sys

from host.device import build


def main() -> None:
    if importlib.util.find_spec("torch") is None:
        print("torch is not installed, so jobs can run MLIR and described launches, but no script that imports it.")
        return
    try:
        build.library()
    except build.CannotBuild as error:
        sys.exit(f"npubolt-server: {error}")


if __name__ == "__main__":
    main()
