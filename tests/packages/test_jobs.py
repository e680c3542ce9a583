"""Packages in real jobs."""

import io
import subprocess
import sys
import zipfile

import numpy
import pytest

from tests.paths import EXAMPLES
from tests.support.index import serving_index
from tests.support.servers import until
from tests.support.service import environment

KERNEL = (EXAMPLES / "vector_add.py").read_text()


@pytest.fixture(scope="module")
def index():
    with serving_index() as index:
        yield index


@pytest.fixture(scope="module")
def service(start_service, index):
    with start_service(package_index=index.url(), lease_seconds=2) as service:
        yield service


@pytest.fixture
def submit(service, tmp_path):
    def submit(script, *requirements, name="main.py", **settings):
        (tmp_path / name).write_text(script)
        return service.client.submit(tmp_path / name, requirements=list(requirements), **settings)

    return submit


@pytest.fixture
def run(service, submit):
    return lambda *arguments, **settings: service.client.wait(submit(*arguments, **settings).id)


def test_a_job_gets_its_version_and_records_it(service, index, run):
    index.add("einops", "0.1", requires=["numpy"])
    script = "import einops, importlib.metadata as m\nprint(einops.__version__, m.version('einops'), einops.__file__)\n"
    job = run(script + KERNEL, "einops==0.1", "absent; sys_platform == 'win32'")
    assert (job.status, job.findings) == ("passed", [])
    assert "0.1 0.1 <packages>/einops/__init__.py" in job.stdout
    assert job.packages == {"einops": "0.1", "numpy": numpy.__version__}
    with service.http() as http, zipfile.ZipFile(io.BytesIO(http.get(f"/jobs/{job.id}/reproducer").content)) as zipped:
        assert zipped.read(f"npubolt-{job.id}/packages.txt").decode() == f"einops==0.1\nnumpy=={numpy.__version__}\n"
    assert "0.1 0.1" not in run(script).stdout


def test_a_linked_job_gets_the_same_versions(service, index, run):
    index.add("moving", "1.0")
    job = run(KERNEL, "moving")
    index.add("moving", "2.0")
    with service.http() as http:
        linked = http.post(f"/jobs/{job.id}/inquiries?wait=60", json={"record": {}}).json()
    assert (linked["status"], linked["packages"]) == ("passed", {"moving": "1.0"})


def test_plugins_pth_files_commands_and_children(index, run):
    files = {
        "rich_in_parts/plugin.py": "import pytest\n@pytest.fixture\ndef answer(): return 42\n"
        "def main(): print('hello')",
        "parts.pth": "import sys; sys.marked = True\n",
        "INFO/entry_points.txt": "[pytest11]\nparts = rich_in_parts.plugin\n"
        "[console_scripts]\ngreet = rich_in_parts.plugin:main\n",
    }
    index.add("rich-in-parts", files=files)
    script = """
import subprocess, sys
def test_it(answer):
    assert answer == 42 and sys.marked
    subprocess.run([sys.executable, "-c", "import rich_in_parts, sys; sys.marked"], check=True)
    assert subprocess.check_output(["greet"]) == b"hello\\n"
"""
    job = run(script, "rich-in-parts", name="test_it.py")
    assert [test.outcome for test in job.tests] == ["passed"], job.findings


def test_no_job_can_write_the_folder_and_only_its_own_can_read_it(service, index, run):
    index.add("guarded")
    run("pass", "guarded")
    [file] = service.data_dir.glob("packages/folders/*/*/guarded/__init__.py")
    script = f"""
import os
file = {str(file)!r}
for name, attempt in dict(
    read=lambda: open(file), write=lambda: open(file, "a"), add=lambda: open(file + "2", "w"),
    remove=lambda: os.remove(file), link=lambda: os.link(file, "mine"),
    above=lambda: os.listdir({str(file.parents[2])!r}),
).items():
    try:
        attempt()
        print(name)
    except OSError:
        pass
"""
    assert run(script, "guarded").stdout == "read\n"
    assert run(script).stdout == ""


def test_another_numpy_fails_the_job_unless_it_is_accepted(index, run):
    job = run(KERNEL, "numpy==1.26.4")
    [finding] = job.findings
    assert (job.status, finding.kind, job.launches) == ("failed", "package-version", [])
    assert f"numpy==1.26.4, but every job has numpy {numpy.__version__}" in finding.message
    job = run(KERNEL, "numpy==1.26.4", ignore=["package-version"])
    assert (job.status, job.findings[0].ignored, job.packages) == ("passed", True, {"numpy": numpy.__version__})
    index.add("dated", requires=["numpy<2"])
    assert f"Every job has numpy {numpy.__version__}" in run(KERNEL, "dated").findings[0].message


def test_every_module_that_precedes_the_packages_counts_as_built_in(index, run):
    """One that the sandbox imported after its fork would silently keep our version."""
    lister = "import sys; sys.before = {name.partition('.')[0] for name in sys.modules}\n"
    index.add("lister", files={"lister.pth": lister})
    script = """
import importlib.metadata, sys
owners = importlib.metadata.packages_distributions()
modules = sys.before - {"_distutils_hack"}
print(*{owner.lower().replace("_", "-") for name in modules for owner in owners.get(name, [])})
"""
    names = set(run(script, "lister").stdout.splitlines()[-1].split()) - {"npubolt-server"}
    assert {"numpy", "pytest", "torch"} < names
    assert run("pass", *names).packages.keys() == names  # the index has none of them


def test_other_versions_of_the_devices_packages_warn(index, run):
    index.add("vision", requires=["torch==1.0", "triton>=2"])
    job = run(KERNEL, "vision", "torch-npu==2.6.0", "triton>=3", "nvidia-cublas-cu12==12.1")
    assert job.status == "passed"
    assert [finding.message.partition(", and runs")[0] for finding in job.findings] == [
        "The job asks for torch-npu==2.6.0",
        "A job has no GPU, so these CUDA packages are left out: nvidia-cublas-cu12.",
        "vision 1.0 asks for torch==1.0",
    ]


def test_a_missing_package_fails_the_job_and_a_missing_module_suggests_one(run):
    job = run(KERNEL, "misspelt", ignore=["package"])
    assert (job.status, [finding.kind for finding in job.findings]) == ("failed", ["package"])
    assert job.findings[0].message.startswith("The job cannot have misspelt.\n")
    assert "--with" in run("import misspelt").findings[0].message


def test_a_job_can_be_cancelled_while_it_installs(service, index, submit):
    index.add("slow")
    index.is_open.clear()
    job = submit(KERNEL, "slow")
    until(lambda: any("slow-1.0" in path for path in index.asked))
    assert service.client.cancel(job.id).status == "cancelled"
    until(lambda: not list(service.data_dir.glob("packages/folders/draft-*")), seconds=30)
    index.is_open.set()


def test_the_command_and_a_form_take_requirements(service, index, tmp_path):
    index.add("listed")
    index.add("named")
    (tmp_path / "main.py").write_text(f"import listed, named\n{KERNEL}")
    (tmp_path / "requirements.txt").write_text("listed  # for the tests\n")
    words = ["run", "main.py", "--requirements", "requirements.txt", "--with", "named>=1,<2"]
    variables = environment({"url": service.url, "token": service.token})
    printed = subprocess.check_output([sys.executable, "-m", "npubolt", *words], cwd=tmp_path, env=variables, text=True)
    assert "packages: listed==1.0 named==1.0" in printed
    with service.http() as http:
        parts = {"data": {"requirements": ["listed", "named>=1,<2"]}, "files": {"file": ("main.py", KERNEL)}}
        assert http.post("/jobs?wait=60", **parts).json()["packages"] == {"listed": "1.0", "named": "1.0"}
