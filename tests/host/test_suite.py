from xml.etree import ElementTree

import pytest

from host.suite.detect import has_tests

LAUNCH_ON_IMPORT = "import torch, kernels\nkernels.fill[(1,)](torch.zeros(64).npu(), 2.0, 64)"
SUITE = {
    "tests/conftest.py": """
        import pytest, torch
        @pytest.fixture(scope="session")
        def shared(worker_id):
            return torch.randn(1).item()
        """,
    "pytest.ini": "[pytest]\naddopts = -n 4 --dist loadfile",
    "tests/helper.py": "VALUE = 2.0",
    "tests/test_a.py": """
        import ctypes, os, pytest, torch, helper
        from kernels import fill, positive
        def test_first(shared): torch.randn(5)
        def test_crash(): ctypes.string_at(0)
        def test_exit(): os._exit(0)
        def test_fault(): positive[(1,)](torch.zeros(1).npu())
        def test_wrong(): assert "\\x00<" == ""
        def test_skip(): pytest.skip("not today")
        @pytest.mark.xfail
        def test_known(): assert False
        def test_fixture(missing): pass
        def test_launch():
            x = torch.zeros(64).npu()
            fill[(1,)](x, helper.VALUE, 64)
            assert x[63] == 2
        """,
    "tests/test_b.py": "import missing_package",
    "tests/test_c.py": "import os\nos.abort()",
    "tests/test_d.py": """
        import torch
        def test_draw(): torch.randn(3)
        def test_warm(shared): pass
        def test_data(shared): print("data", shared, torch.randn(1).item())
        """,
}


@pytest.fixture(scope="module")
def job(run):
    return run(SUITE, entry="tests")


def outcomes(job):
    return {test.name.rpartition("::")[2]: test.outcome for test in job.tests}


def test_every_test_gets_one_result_whatever_crashes(job):
    assert len(job.tests) == 14
    assert outcomes(job) == (
        dict.fromkeys(["test_first", "test_launch", "test_draw", "test_warm", "test_data"], "passed")
        | dict.fromkeys(["test_crash", "test_exit", "test_fault", "test_wrong", "test_fixture"], "failed")
        | dict.fromkeys(["tests/test_b.py", "tests/test_c.py"], "failed")
        | dict.fromkeys(["test_skip", "test_known"], "skipped")
    )


def test_findings_name_their_test_and_line(job):
    assert [(f.test.rpartition("::")[2], f.kind, f.file, f.line) for f in job.findings if f.severity == "error"] == [
        ("tests/test_b.py", "exception", "tests/test_b.py", 1),
        ("tests/test_c.py", "exception", "tests/test_c.py", 2),
        ("test_crash", "exception", "tests/test_a.py", 4),
        ("test_exit", "exception", None, None),
        ("test_fault", "assert", "kernels.py", 22),
        ("test_wrong", "exception", "tests/test_a.py", 7),
        ("test_fixture", "exception", "tests/test_a.py", 11),
    ]


def test_junit_has_every_result(job, client):
    suite = ElementTree.fromstring(client.download(job.id, "junit.xml")).find("testsuite")
    assert [suite.get(count) for count in ("tests", "failures", "skipped")] == ["14", "7", "2"]
    fault = suite.find("testcase[@classname='tests.test_a'][@name='test_fault']/failure")
    assert fault.get("message").startswith("kernels.py:22: assert")


def test_selection_does_not_change_a_tests_data(job, run):
    alone = run(SUITE, entry="tests/test_d.py", select="test_data")
    assert (alone.status, outcomes(alone)) == ("passed", {"test_data": "passed"})
    assert alone.stdout.startswith("data ")
    assert alone.stdout.splitlines()[0] in job.stdout


PICKED = {
    "conftest.py": "def pytest_addoption(parser): parser.addoption('--ref')",
    "pytest.ini": "[pytest]\ntestpaths = tests",
    "other/test_c.py": "def test_c(): pass",
    "tests/test_a.py": """
        import pytest
        @pytest.mark.parametrize("n", [1, 2])
        def test_a(n): pass
        def test_ref(pytestconfig): assert pytestconfig.option.ref == "cpu"
        """,
    "tests/test_b.py": "def test_b(): pass",
}


@pytest.mark.parametrize(
    ("entry", "args", "ran"),
    [
        (".", ["--ref", "cpu"], ["test_a[1]", "test_a[2]", "test_ref", "test_b"]),
        ("tests/test_a.py", ["tests/test_a.py::test_a[2]"], ["test_a[2]"]),
        (".", ["tests/test_b.py", "other"], ["test_b", "test_c"]),
        ("tests", ["--deselect", "tests/test_a.py"], ["test_b"]),
        ("tests/test_b.py", ["other"], ["test_b", "test_c"]),
    ],
)
def test_arguments_are_pytests(run, entry, args, ran):
    assert outcomes(run(PICKED, entry=entry, args=args)) == dict.fromkeys(ran, "passed")


def test_a_test_that_does_not_exist_is_named(run):
    job = run(PICKED, entry="tests/test_a.py", args=["tests/test_a.py::test_z"])
    assert job.status == "failed" and "tests/test_a.py::test_z" in job.findings[0].message


def test_a_suite_that_launches_nothing_says_so(job, run):
    assert {test.name.rpartition("::")[2] for test in job.tests if test.launches} == {"test_fault", "test_launch"}
    idle = run(PICKED, entry="tests/test_b.py")
    assert [(each.kind, each.severity) for each in idle.findings] == [("unchecked", "warning")]
    assert "without launching a kernel" in idle.findings[0].message


def test_a_suite_that_ends_its_process_between_tests_has_not_passed(run, errors):
    conftest = "import os, pytest\n@pytest.hookimpl(trylast=True)\ndef pytest_runtest_logfinish(): os._exit(0)"
    job = run({"test_a.py": "def test_a(): pass\ndef test_b(): pass", "conftest.py": conftest})
    assert job.status == "failed"


def test_only_added_plugins_are_loaded(run):
    files = {
        "test_a.py": """
            def test_a(answer, pytestconfig):
                print(answer, [package.name for _, package in pytestconfig.pluginmanager.list_plugin_distinfo()])
            """,
        "added/answers.py": "import pytest\n@pytest.fixture\ndef answer(): return 42",
        "added/answers-1.dist-info/METADATA": "Name: answers\nVersion: 1",
        "added/answers-1.dist-info/entry_points.txt": "[pytest11]\nmine = answers\nxdist = xdist.plugin",
    }
    job = run(files, env={"PYTHONPATH": "added"})
    assert job.stdout.startswith("42 ['answers']\n"), job.findings


def test_compile_only_skips_what_fails_after_a_launch(run):
    job = run(SUITE, entry="tests/test_a.py", select="launch or wrong", compile_only=True)
    assert outcomes(job) == {"test_wrong": "failed", "test_launch": "skipped"}


def test_compile_only_excuses_tests_of_a_shared_launch_but_no_compile_error(run):
    source = """
        import pytest, torch
        from kernels import fill
        @pytest.fixture(scope="module")
        def x():
            x = torch.zeros(64).npu()
            fill[(1,)](x, 2.0, 64)
            return x
        def test_first(x): assert x[0] == 2
        def test_second(x): assert x[1] == 2
        def test_rejected(x): fill[(1,)](x, 2.0, -1)
        """
    job = run({"test_a.py": source}, compile_only=True)
    assert outcomes(job) == {"test_first": "skipped", "test_second": "skipped", "test_rejected": "failed"}


@pytest.mark.parametrize(
    ("files", "select", "expected", "words"),
    [
        ({}, None, ("nothing-to-run", None, None), "no tests"),
        ({"test_a.py": "def test_a(): pass"}, "other", ("nothing-to-run", None, None), "'other'"),
        ({"test_a.py": LAUNCH_ON_IMPORT}, "other", ("nothing-to-run", None, None), "'other'"),
        ({"test_a.py": "def test_a(): pass"}, "a and", ("exception", None, None), "-k"),
        ({"test_a.py": "import pytest\npytest.importorskip('gone')"}, None, ("nothing-to-run", None, None), "gone"),
        ({"test_a.py": "def test_a(:"}, None, ("exception", "test_a.py", 1), "SyntaxError"),
        ({"test_a.py": "raise SystemExit(2)"}, None, ("exception", "test_a.py", 1), "status 2"),
        ({"conftest.py": "1 / 0"}, None, ("exception", "conftest.py", 1), "ZeroDivisionError"),
        ({"sub/conftest.py": "1 / 0"}, None, ("exception", "sub/conftest.py", 1), "ZeroDivisionError"),
    ],
)
def test_a_suite_that_runs_nothing_says_why(run, errors, files, select, expected, words):
    job = run({"test_other.py": "x = 1"} | files, entry=".", select=select)
    assert (job.status, errors(job)) == ("failed", [expected])
    assert words in job.findings[0].message


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("a.py", "def test_a(): pass", True),
        ("a.py", "class TestA:\n def test_a(self): pass", True),
        ("a.py", "class A(unittest.TestCase): pass", True),
        ("test_a.py", "def test_a(): pass\nif __name__ == '__main__': test_a()", True),
        ("a.py", "@pytest.mark.parametrize('n', [1])\ndef test_a(n): pass\ntest_a(1)", True),
        ("a.py", "def test_a(): pass\ntest_a()", False),
        ("test_a.py", "def test_a(n): pass\ntest_a(1)", False),
        ("test_a.py", "@triton.jit\ndef test_kernel(x): pass\ntest_kernel[1,](x)", False),
        ("a.py", "class TestConfig:\n n = 1", False),
        ("test_a.py", "def test_a(:", False),
    ],
)
def test_tests_are_told_from_scripts(tmp_path, name, source, expected):
    (tmp_path / name).write_text(source)
    assert has_tests(tmp_path / name) == expected
