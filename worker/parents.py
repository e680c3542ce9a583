"""The warm parents of the toolchains that share one Triton."""

import site
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from compiler.toolchains.toolchain import Toolchain
from worker.packages.builtin import Builtins
from worker.sandbox.orders import Setup
from worker.sandbox.policy import Policy
from worker.sandbox.warm_parent import WarmParent
from worker.settings import WorkerSettings


class Parents:
    def __init__(
        self, settings: WorkerSettings, toolchains: Sequence[Toolchain], policy: Policy, variables: Mapping[str, str]
    ) -> None:
        """`policy` and `variables` are for jobs."""
        front_end = toolchains[0].front_end
        self._path = [front_end.packages, *map(Path, site.getsitepackages()), *settings.job_packages]
        job_policy = policy.model_copy(update={"readable": [*policy.readable, front_end.packages]})
        self.jobs = WarmParent(
            Setup(warm_up="worker.job_sandbox:warm_up", arguments=[front_end.model_dump_json()], policy=job_policy),
            variables,
        )
        tools = [each.folder for each in toolchains] + [each.cann.folder for each in toolchains if each.cann]
        readable = [settings.cache_dir, front_end.packages, *tools]
        self.compilers = WarmParent(
            Setup(
                warm_up="worker.compile_sandbox:warm_up",
                arguments=[
                    str(settings.cache_dir),
                    str(settings.compile_seconds),
                    *(each.model_dump_json() for each in toolchains),
                ],
                policy=policy.model_copy(update={"packages": [], "readable": readable}),
            )
        )

    @cached_property
    def builtins(self) -> Builtins:
        return Builtins(self.jobs.imported(), self._path)

    def close(self) -> None:
        self.jobs.close()
        self.compilers.close()
