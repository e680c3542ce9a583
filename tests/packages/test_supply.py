"""Resolving, installing and keeping, with the real uv and no sandbox."""

import contextlib
import io
import os
import site
import tarfile
from concurrent.futures import ThreadPoolExecutor

import numpy
import psutil
import pytest
from pydantic import ValidationError

from npubolt.models.requirements import parse_requirement
from tests.support import DEFAULT
from tests.support.index import PASSWORD, PATH_TOKEN, serving_index
from worker.packages.builtin import Builtins
from worker.packages.errors import PackageError
from worker.packages.supply import Supply
from worker.settings import WorkerSettings

BUILTINS = Builtins(["numpy", "torch", "triton", "pydantic"], [DEFAULT.front_end.packages, *site.getsitepackages()])


@pytest.fixture
def index():
    with serving_index() as index:
        yield index


@pytest.fixture
def obtain(index, tmp_path):
    def obtain(*requirements, holds=None, earlier=None, check=lambda: None, **settings):
        settings = WorkerSettings(**{"data_dir": tmp_path, "package_index": index.url()} | settings)
        supply = Supply(settings, BUILTINS, list(map(parse_requirement, requirements)), check)
        with contextlib.ExitStack() as own:
            return supply.obtain(earlier or {}, holds or own, lambda: None)

    return obtain


@pytest.fixture
def refusal(obtain, tmp_path):
    def refusal(*requirements, kind="package", **settings):
        with pytest.raises(PackageError) as raised:
            obtain(*requirements, **settings)
        assert raised.value.finding.kind == kind, raised.value
        assert not list(tmp_path.glob("packages/folders/draft-*"))
        assert str(tmp_path) not in str(raised.value)
        return str(raised.value)

    return refusal


def add_source(index, name, marker):
    """A source distribution whose build would leave the marker."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for file, text in {
            "pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
            "backend.py": f"open({str(marker)!r}, 'w')\n",
        }.items():
            member = tarfile.TarInfo(f"{name}-1.0/{file}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    index.files[f"{name}-1.0.tar.gz"] = data.getvalue()


def test_dependencies_and_extras_come_compiled_and_are_kept(index, obtain):
    index.add("top", requires=["middle<2", "optional; extra == 'more'", "absent; sys_platform == 'win32'"])
    for name, version in [("middle", "1.5"), ("middle", "2.0"), ("optional", "1.0")]:
        index.add(name, version)
    folder, versions = obtain("Top[more]")
    assert versions == {"middle": "1.5", "optional": "1.0", "top": "1.0"}
    assert list(folder.glob("middle/__pycache__/__init__.*.pyc"))
    index.asked.clear()
    assert obtain("top[more]") == (folder, versions)
    assert index.asked == []
    assert obtain("top", "optional")[0] == folder


def test_earlier_versions_are_taken_again(index, obtain):
    index.add("top", "1.0")
    index.add("top", "2.0")
    assert obtain("top")[1] == {"top": "2.0"}
    assert obtain("top", earlier={"top": "1.0", "numpy": "0.1"})[1] == {"top": "1.0"}


def test_a_new_release_is_seen_once_the_answer_is_old(index, obtain, tmp_path):
    index.add("top", "1.0")
    obtain("top")
    index.add("top", "2.0")
    os.utime(*tmp_path.glob("packages/answers/*"), (0, 0))
    assert obtain("top")[1] == {"top": "2.0"}


def test_the_devices_packages_and_cuda_stay_out(index, obtain):
    index.add("top", requires=["torch==1.0", "triton", "torch_npu", "nvidia-nccl-cu12", "nvidia-novel-cu14"])
    index.add("nvidia-novel-cu14", requires=["helper"])
    index.add("helper")
    folder, versions = obtain("top")
    assert versions == {"top": "1.0"}
    assert [path.name for path in folder.glob("*.dist-info")] == ["top-1.0.dist-info"]


def test_it_picks_the_release_that_fits_our_numpy(index, obtain):
    index.add("top", "1.0", requires=["numpy>=1"])
    index.add("top", "2.0", requires=["numpy<1"])
    index.add("numpy", "0.9")
    folder, versions = obtain("top")
    assert versions == {"numpy": numpy.__version__, "top": "1.0"}
    assert not (folder / "numpy").exists()


def test_what_torch_imports_later_must_fit_it(index, refusal):
    index.add("sympy", "0.1")
    assert "sympy>=" in refusal("sympy==0.1")


def test_an_extra_of_a_builtin_is_installed(index, obtain):
    index.add("email-validator", "99.0")
    assert (obtain("pydantic[email]")[0] / "email_validator").is_dir()
    assert list(obtain("pydantic[timezone]")[1]) == ["pydantic"]


def test_a_namesake_of_a_builtin_is_refused_and_one_of_pythons_is_dropped(index, obtain, refusal):
    index.add("triton-nightly", files={"triton/__init__.py": ""})
    assert "triton-nightly 1.0 has a module triton" in refusal("triton-nightly")
    index.add("backport", files={"dataclasses.py": ""})
    assert not (obtain("backport")[0] / "dataclasses.py").exists()


def test_nothing_is_built_or_run(index, obtain, refusal, tmp_path, monkeypatch):
    marker = tmp_path / "ran"
    monkeypatch.setenv("UV_NO_BINARY", "true")
    add_source(index, "source", marker)
    assert "source" in refusal("source")
    run = f"import os; open({str(marker)!r}, 'w')\n"
    index.add("eager", files=dict.fromkeys(["eager.pth", "sitecustomize.py", "py_compile.py", "compileall.py"], run))
    obtain("eager")
    assert not marker.exists()


@pytest.mark.parametrize("file", ["far-1.0-py3-none-any.whl", "far-1.0.tar.gz"])
@pytest.mark.parametrize("scheme", ["http", "file"])
def test_a_dependency_cannot_name_a_place(index, refusal, tmp_path, scheme, file):
    index.add("far")
    add_source(index, "far", tmp_path / "ran")
    (tmp_path / file).write_bytes(index.files[file])
    place = f"{index.url()}/elsewhere" if scheme == "http" else tmp_path.as_uri()
    index.add("top", requires=[f"far @ {place}/{file}"])
    assert "far" in refusal("top")
    assert not [path for path in index.asked if "elsewhere" in path]
    assert not (tmp_path / "ran").exists()


def test_uvs_own_configuration_is_not_read(index, obtain, tmp_path, monkeypatch):
    index.add("top")
    (tmp_path / "uv.toml").write_text("offline = true\n")
    monkeypatch.setenv("UV_CONFIG_FILE", str(tmp_path / "uv.toml"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    assert obtain("top")[1] == {"top": "1.0"}


def test_an_index_may_be_a_folder(index, obtain, tmp_path):
    index.add("top")
    [(file, data)] = index.files.items()
    (page := tmp_path / "index/top").mkdir(parents=True)
    (page / file).write_bytes(data)
    (page / "index.html").write_text(f'<a href="{file}">{file}</a>')
    assert obtain("top", package_index=page.parent.as_uri())[1] == {"top": "1.0"}


def test_hashes_are_checked_also_once_the_package_is_kept(index, obtain, refusal):
    right, wrong = index.add("top", requires=["other"]), "sha256:" + "0" * 64
    index.add("other")
    assert obtain(f"top==1.0 --hash={wrong} --hash={right}")[1]["top"] == "1.0"
    assert "Hash mismatch for `top==1.0`" in refusal(f"top==1.0 --hash={wrong}")


def test_failures_name_the_package_and_no_secret(index, refusal, caplog):
    index.add("top", requires=["missing"])
    index.files["torn-1.0-py3-none-any.whl"] = b"not a zip"
    said = [refusal("top"), refusal("top==3"), refusal("torn")]
    said.append(refusal("top", kind="service", package_index=index.url("wrong-word")))
    index.answer = lambda *_: (400, b"")
    said.append(refusal("top", kind="service"))
    for message, name in zip(said, ["missing", "top==3", "torn", "top", "PACKAGE_INDEX"], strict=True):
        assert name in message
    assert not [word for word in (PASSWORD, "sesame", "wrong-word", PATH_TOKEN) if word in f"{said}{caplog.text}"]


def test_the_operators_list_covers_dependencies(index, obtain, refusal):
    index.add("top", requires=["top-part", "other", "numpy"])
    index.add("top-part")
    index.add("other")
    assert "no packages for jobs" in refusal("top", allowed_packages="none")
    assert "not allow other:" in refusal("other", allowed_packages="top*")
    assert index.asked == []
    assert obtain("top", allowed_packages="Top, top_*,other")[1].keys() == {"top", "top-part", "other", "numpy"}
    assert "not allow other:" in refusal("top", allowed_packages="top*")


@pytest.mark.parametrize("setting", [{"allowed_packages": "top==1"}, {"package_index": "index.internal/simple"}])
def test_a_wrong_setting_is_refused(setting):
    with pytest.raises(ValidationError, match="Give "):
        WorkerSettings(**setting)


def test_the_folder_unused_for_longest_makes_room_and_one_in_use_never(index, obtain, refusal):
    for name in "abcde":
        index.add(name, files={f"{name}/data": "x" * 1_000_000})
    limit = {"packages_bytes": 3_800_000}
    with contextlib.ExitStack() as holds:
        folders = {"a": obtain("a", holds=holds, **limit)[0]}
        folders |= {name: obtain(name, **limit)[0] for name in "bcbd"}
        assert [name for name, folder in folders.items() if folder.exists()] == ["a", "b", "d"]
        for name in "bd":
            obtain(name, holds=holds, **limit)
        assert "no room" in refusal("e", kind="service", **limit)
    assert obtain("e", **limit)[0].exists()


def test_one_jobs_packages_are_capped(index, refusal):
    index.add("large", files={"large/data": "x" * 3_000_000})
    assert "more than the 2 MB" in refusal("large", kind="limit", job_packages_bytes=2_000_000)


def test_what_a_dead_worker_left_is_removed(index, obtain, tmp_path):
    index.add("top")
    (left := tmp_path / "packages/folders/draft-left/cache").mkdir(parents=True)
    obtain("top")
    assert not left.parent.exists()


def test_limits_and_cancelling_end_uv(index, obtain, refusal):
    def cancelled():
        raise KeyboardInterrupt

    index.add("top")
    index.is_open.clear()
    assert "NPUBOLT_PACKAGE_SECONDS" in refusal("top", kind="limit", package_seconds=0.3)
    assert "memory" in refusal("top", kind="limit", job_memory_bytes=1000)
    with pytest.raises(KeyboardInterrupt):
        obtain("top", check=cancelled)
    assert "uv" not in [child.name() for child in psutil.Process().children()]


def test_jobs_that_ask_at_once_share_one_folder(index, obtain, tmp_path):
    index.add("top")
    with ThreadPoolExecutor() as pool:
        folders = {folder for folder, _ in pool.map(obtain, ["top", "top", "top", "top==1.0", "top>0"])}
    assert [folder.parent for folder in folders] == list(tmp_path.glob("packages/folders/*"))
    assert len(folders) == 1


@pytest.mark.parametrize(
    "files",
    [
        {"../../../../escaped": ""},
        {"INFO/entry_points.txt": "[console_scripts]\n../../../../../escaped = top:main\n"},
        {"top-1.0.data/data/../../../../escaped": ""},
    ],
)
def test_a_wheel_writes_only_in_its_folder(index, obtain, tmp_path, files):
    index.add("top", files=files)
    with contextlib.suppress(PackageError):
        obtain("top")
    assert [path for path in tmp_path.rglob("escaped") if "site-packages" not in path.parts] == []
