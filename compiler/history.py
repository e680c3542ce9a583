"""The passes of one compilation, in order, with the IR after each that changed it."""

from compiler.locations import annotate
from npubolt.result import Pass, PassDump, SourceLine, Stage

KEPT_BYTES = 128_000_000


class History:
    def __init__(self, kept_bytes: int = KEPT_BYTES) -> None:
        self.passes: list[Pass] = []
        self.dumps: dict[int, PassDump] = {}
        self.stage: Stage = "triton"
        """Of the next pass. It moves on by itself where one tool spans several stages."""
        self.attempt = 0
        self.module = ""
        """The latest IR, with its locations."""
        self.dropped = 0
        """How many dumps there was no room for."""
        self._room = kept_bytes
        self._latest = PassDump(ir="", sources=[], lines=[])

    def record(self, name: str, module: str | None = None, *, failed: bool = False) -> None:
        """Adds a pass, given the module after it unless that is known to be the same."""
        self._advance(name, failed)
        dump = None
        if module is not None and module != self.module:
            self.module = module
            dump = annotate(module)
        self._append(name, dump if dump and dump.ir != self._latest.ir else None, failed)

    def result(self, name: str, stage: Stage, dump: PassDump) -> None:
        """Adds a product of the compilation, which is kept whatever came before it."""
        self.stage = stage
        self._room = max(self._room, len(dump.ir))
        self._append(name, dump, failed=False)

    def origin(self, position: int) -> SourceLine | None:
        """The source line of what stands at `position` in `module`."""
        before = f"\n{self.module[:position]}"
        stack = self._latest.lines[before.count("\n") - 1 - before.count("\n#loc")]
        return self._latest.sources[stack[0]] if stack else None

    def _advance(self, name: str, failed: bool) -> None:
        if self.passes and self.passes[-1].failed and not failed:
            self.attempt += 1
            self.stage = next((earlier.stage for earlier in self.passes if earlier.name == name), self.stage)
        if self.stage == "linalg" and "hfusion" in name and not name.startswith("triton-"):
            self.stage = "hfusion"
        if self.stage == "hfusion" and name == "convert-hfusion-to-hivm":
            self.stage = "hivm"

    def _append(self, name: str, dump: PassDump | None, failed: bool) -> None:
        index = len(self.passes)
        self.passes.append(
            Pass(index=index, name=name, stage=self.stage, changed=bool(dump), failed=failed, attempt=self.attempt)
        )
        if not dump:
            return
        self._latest = dump
        self._room -= len(dump.ir)
        if self._room < 0 and not failed:
            self.dropped += 1
            dump = PassDump(ir="// Not kept: this compilation's dumps are too large.", sources=[], lines=[[]])
        self.dumps[index] = dump
