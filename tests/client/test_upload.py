from pathlib import Path

import pytest

from npubolt.errors import BadInput, TooLarge
from npubolt.models.capabilities import Limits
from npubolt.models.request import LaunchDescription
from npubolt.upload.selection import gather


def gathered(*paths):
    upload = gather(paths, Limits())
    return upload.entry, sorted(upload.files)


def test_a_script_brings_what_it_imports_and_nothing_else(write):
    write(
        {
            "src/main.py": "\ufeffimport torch, helper\r\nfrom ops import add\r\nload('x.npy', 'key.txt')\r\n",
            "src/helper.py": "def f():\n    import deeper, main",
            "src/deeper.py": "this is not Python",
            "src/ops/__init__.py": "",
            "src/ops/add.py": "from .tiles import SIZE",
            "src/ops/tiles.py": "",
            "src/ops/unused.py": "",
            "src/x.npy": "",
        }
    )
    needed = sorted(path.relative_to("src").as_posix() for path in Path("src").rglob("*.*"))
    write({"src/key.txt": "", "src/conftest.py": "", "torch.py": ""})
    assert gathered("src/main.py") == ("main.py", needed)


def test_a_test_brings_its_conftests_and_the_projects_modules(write):
    files = {
        "conftest.py": "import fixtures",
        "fixtures.py": "",
        "kernels/add.py": "",
        "tests/conftest.py": "",
        "tests/test_add.py": "import test_common\nfrom kernels.add import add",
        "tests/test_common.py": "",
    }
    write(files | {"tests/test_other.py": "", "../conftest.py": ""})
    assert gathered("tests/test_add.py") == ("tests/test_add.py", sorted(files))
    assert gathered("tests") == ("tests", sorted([*files, "tests/test_other.py"]))


def test_tests_in_a_file_of_any_name_bring_the_conftest(write):
    write({"../other/add.py": "def test_add(): pass", "../other/conftest.py": ""})
    assert gathered("../other/add.py") == ("add.py", ["add.py", "conftest.py"])


def test_a_module_keeps_its_package_around_it(write):
    files = {"pkg/__init__.py": "", "pkg/a.py": "", "pkg/sub/__init__.py": "", "pkg/sub/b.py": "from .. import a"}
    write(files)
    assert gathered("pkg/sub/b.py") == ("pkg/sub/b.py", sorted(files))


def test_a_folder_goes_without_what_is_hidden_or_generated(write):
    skipped = [".env", ".git/config", "__pycache__/a.pyc", "env/pyvenv.cfg", "env/lib/a.py", "conda/conda-meta/history"]
    write(dict.fromkeys(["test_a.py", "数据/x y.txt", *skipped], ""))
    Path("loop").symlink_to(".")
    assert gathered(".") == (".", ["test_a.py", "数据/x y.txt"])


def test_the_script_that_imports_the_others_is_the_entry(write):
    write({"main.py": "import helper", "helper.py": ""})
    assert gathered(".") == gathered("helper.py", "main.py") == ("main.py", ["helper.py", "main.py"])


def test_of_several_programs_none_is_the_entry(write):
    write({"a.py": "", "b.py": "", "x.npy": ""})
    assert gathered("x.npy", "a.py") == ("a.py", ["a.py", "x.npy"])
    assert gathered("a.py", "b.py") == (None, ["a.py", "b.py"])


def test_a_launch_brings_its_tensors_from_anywhere(write):
    write({"k.mlir": "", "data/x.npy": "1", "../a/x.npy": "2", "../b/x.npy": "3", "data/key.txt": ""})
    names = ["x.npy", "../../a/x.npy", "../../b/x.npy", "../../a/x.npy"]
    launch = LaunchDescription(args=[{"file": name} for name in [*names, "key.txt"]])
    upload = gather(["k.mlir"], Limits())
    upload.add_tensors(launch, Path("data"))
    assert [upload.files[tensor.file].read_text() for tensor in launch.args[:4]] == ["1", "2", "3", "2"]
    assert len(upload.files) == 4


def test_a_tensor_from_outside_keeps_its_place_from_one_inside(write):
    write({"k.mlir": "", "../x.npy": "outside", "inputs/x.npy": "inside"})
    launch = LaunchDescription(args=[{"file": "../x.npy"}, {"file": "inputs/x.npy"}])
    upload = gather(["k.mlir"], Limits())
    upload.add_tensors(launch, Path())
    assert [upload.files[tensor.file].read_text() for tensor in launch.args] == ["outside", "inside"]


def test_wrong_paths_are_named(write):
    write({"empty/.keep": "", "big/a.py": "12345"})
    with pytest.raises(BadInput, match=r"no file or folder 'ad.py'"):
        gathered("ad.py")
    with pytest.raises(BadInput, match="no files in 'empty'"):
        gathered("empty")
    with pytest.raises(TooLarge, match=r"'big/a.py'"):
        gather(["big"], Limits(source_bytes=4))
