"""The passes of one compilation, in order, with the IR after each that changed it."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from compiler.ir.locations import annotate
from npubolt.models.result import Pass, PassDump, SourceLine, Stage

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
        self.on_change: Callable[[str, str], None] | None = None
        """Gets the name of each pass that changes the module, and the module with its locations."""
        self._room = kept_bytes
        self._latest = PassDump(ir="", sources=[], lines=[])

    def record(self, name: str, module: str | None = None, *, failed: bool = False) -> None:
        """Adds a pass, given the module after it unless that is known to be the same."""
        self._advance(name, failed)
        dump = None
        if module is not None and module != self.module:
            self.module = module
            dump = annotate(module)
            if self.on_change:
                self.on_change(name, module)
        self.add(name, dump if dump and dump.ir != self._latest.ir else None, failed=failed)

    def add(self, name: str, dump: PassDump | None, *, failed: bool = False) -> None:
        """Adds a pass to the present stage and attempt, with its dump if it changed the IR."""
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

    def result(self, name: str, stage: Stage, dump: PassDump) -> None:
        """Adds a product of the compilation, which is kept whatever came before it."""
        self.stage = stage
        self._room = max(self._room, len(dump.ir))
        self.add(name, dump)

    def insert_final(self, first_after: Sequence[str], dump: PassDump) -> None:
        """Adds final HIVM before the first pass with one of those names, with which the way to LLVM IR begins."""
        position = next((each.index for each in self.passes if each.name in first_after), len(self.passes))
        later = [(each, self.dumps.pop(each.index, None)) for each in self.passes[position:]]
        del self.passes[position:]
        self.result("final-hivm", "final", dump)
        for each, kept in later:
            self.passes.append(each.model_copy(update={"index": len(self.passes), "stage": "llvm"}))
            if kept:
                self.dumps[len(self.passes) - 1] = kept

    def complete(self, start: int, stage: Stage, outline: Sequence[tuple[str, bool]], *, finished: bool) -> None:
        """Lists the passes that printed no dump in the run that began at index `start`, in `stage`.

        `outline` has all the passes of a second run, and whether each would have printed. The two runs of a mixed
        kernel may differ in that, so they are aligned as far as they agree.
        """
        recorded = [(each, self.dumps.pop(each.index, None)) for each in self.passes[start:]]
        printing = [position for position, (_, prints) in enumerate(outline) if prints]
        names = [each.name for each, _ in recorded], [outline[position][0] for position in printing]
        blocks = SequenceMatcher(None, *names, autojunk=False).get_matching_blocks()
        positions = {ours + n: printing[theirs + n] for ours, theirs, size in blocks for n in range(size)}
        del self.passes[start:]
        self.stage, self.attempt = stage, 0
        listed = 0
        for number, (each, dump) in enumerate(recorded):
            if number in positions:
                for name, _ in outline[listed : positions[number]]:
                    self.record(name)
                listed = positions[number] + 1
            self.record(each.name, failed=each.failed)
            if dump:
                self.passes[-1].changed = True
                self.dumps[len(self.passes) - 1] = dump
        for name, _ in outline[listed:] if finished else ():
            self.record(name)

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
