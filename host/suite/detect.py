"""Tells a file of tests from a script."""

import ast
from pathlib import Path

from npubolt.models.request import JobSettings


def is_suite(entry: Path, settings: JobSettings) -> bool:
    if settings.runner:
        return settings.runner == "pytest"
    names_a_test = any(argument.startswith(f"{settings.entry}::") for argument in settings.args)
    return entry.is_dir() or settings.select is not None or names_a_test or has_tests(entry)


def has_tests(path: Path) -> bool:
    """Scripts also call their functions `test_...`, but then they call them by themselves."""
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False  # running it as a script reports why
    nodes = list(ast.walk(tree))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    tests = [node for node in tree.body if _is_test(node)]
    called = [test for test in tests if isinstance(test, ast.FunctionDef) and test.name in names]
    if any(len(test.args.args) > len(test.args.defaults) and not test.decorator_list for test in called):
        return False  # pytest would take the arguments for fixtures
    meant_for_pytest = path.name.startswith("test_") or path.stem.endswith("_test") or "pytest" in names
    return bool(tests) and (meant_for_pytest or not called)


def _is_test(node: ast.stmt) -> bool:
    if isinstance(node, ast.ClassDef):
        collected = node.name.startswith("Test") or any(ast.unparse(base).endswith("TestCase") for base in node.bases)
        return collected and (bool(node.bases) or any(_is_test(member) for member in node.body))
    if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
        return not any("jit" in ast.unparse(decorator).partition("(")[0] for decorator in node.decorator_list)
    return False
