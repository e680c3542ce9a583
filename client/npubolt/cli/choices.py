"""`npubolt targets` and `npubolt options`: what a job may choose from."""

import argparse

from npubolt.cli.terminal import Terminal
from npubolt.http.client import Client
from npubolt.models.capabilities import Option


def targets(client: Client, _arguments: argparse.Namespace) -> int:
    rows = [
        [
            each.name,
            str(each.cube_cores),
            str(each.vector_cores),
            f"{each.ub_bytes / 1024:,g} KiB",
            "simulator" if each.runnable else "reference",
        ]
        for each in client.targets()
    ]
    Terminal().table([["target", "cube cores", "vector cores", "UB", "executor"], *rows])
    return 0


def options(client: Client, _arguments: argparse.Namespace) -> int:
    Terminal().table([[f"{each.name}={_values(each)}", each.help] for each in client.options()])
    return 0


def _values(option: Option) -> str:
    return {"bool": "true|false", "int": "N", "ints": "N,N", "choice": "|".join(option.choices or ())}[option.type]
