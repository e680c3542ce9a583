"""pytest loads this in every run, so it does nothing until it sees `--npubolt`."""

from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("npubolt", "Ascend NPU kernels, on npubolt's simulator").addoption
    add("--npubolt", action="store_true", help="give the tests an npu, in this process")
    add("--npubolt-target", metavar="T", help="the chip, such as Ascend910B4")
    add("--npubolt-toolchain", metavar="NAME", help="the compiler, such as triton-3.6")
    add("--npubolt-ignore", action="append", default=[], metavar="KIND", help="a kind of finding that fails no test")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    """Before any conftest.py imports torch_npu."""
    given = early_config.known_args_namespace
    if not given.npubolt:
        if given.npubolt_target or given.npubolt_toolchain or given.npubolt_ignore:
            raise pytest.UsageError("--npubolt-target, --npubolt-toolchain and --npubolt-ignore need --npubolt.")
        return
    from npubolt import namespace
    from npubolt.errors import NpuboltError

    try:
        run = namespace.load("host.local.run").LocalRun(
            early_config.rootpath, given.npubolt_target, given.npubolt_toolchain, given.npubolt_ignore
        )
    except NpuboltError as error:
        raise pytest.UsageError(f"npubolt: {error}") from None
    early_config.pluginmanager.register(namespace.load("host.local.plugin").LocalPlugin(run))
