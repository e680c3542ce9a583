import pytest

from compiler.toolchains.capabilities import DamagedInstallation, check_installation


@pytest.fixture
def installed_file(tmp_path, monkeypatch):
    """The only file of a triton-ascend that comes first on the path."""
    metadata = tmp_path / "triton_ascend-3.2.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: triton-ascend\nVersion: 3.2.0\n")
    (metadata / "RECORD").write_text("triton/runtime/jit.py,sha256=x,6\ntriton_ascend-3.2.0.dist-info/RECORD,,\n")
    path = tmp_path / "triton/runtime/jit.py"
    path.parent.mkdir(parents=True)
    path.write_text("ascend")
    monkeypatch.syspath_prepend(tmp_path)
    check_installation()
    return path


def test_this_installation_is_intact():
    assert check_installation() is None


def test_overwritten_file_is_named_with_the_repair(installed_file):
    installed_file.write_text("upstream")
    with pytest.raises(DamagedInstallation, match=r"jit.py was overwritten.*--force-reinstall .*triton-ascend==3.2.0"):
        check_installation()


def test_file_that_went_with_upstreams_triton_is_named(installed_file):
    installed_file.unlink()
    with pytest.raises(DamagedInstallation, match=r"jit.py was removed"):
        check_installation()
