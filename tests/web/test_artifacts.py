import io
import zipfile

import ml_dtypes
import numpy as np
import pytest
from playwright.sync_api import expect
from safetensors.numpy import save


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def test_tensors_of_every_type_agree_with_numpy(page, client):
    values = np.random.default_rng(0).normal(0, 20, (3, 5, 7))
    values[0, 0, :2] = 0, 3e-6  # subnormal in float16
    names = ["bool", "int8", "uint16", ">i4", "int64", "float16", ml_dtypes.bfloat16, "float32", ">f8"]
    arrays = [(abs(values) if name == "uint16" else values).astype(name) for name in names]
    arrays += [np.asfortranarray(values), np.array([[np.nan, 1, np.inf], [-np.inf, 3, 8]], "float16")]
    files = {f"{number:02}.npy": npy(array) for number, array in enumerate(arrays)}
    arrays.append(values.astype("float32"))
    files |= {"20.safetensors": save({"x": arrays[-1]}), "30.npy": npy(values)[:-8], "a.py": "pass"}
    job = client.submit(files=files)

    page.goto(f"/jobs/{job.id}/artifacts?file=source/00.npy")
    for name, array in zip(files, arrays, strict=False):
        expect(page.get_by_role("heading", name=name)).to_be_visible()
        expect(page.locator(".statistics")).to_contain_text(array.dtype.name)
        shown = dict(zip(*(page.locator(tag).all_inner_texts() for tag in ("dt", "dd")), strict=True))
        exact = array.astype("float64")
        finite = exact[np.isfinite(exact)]
        wanted = {"Min": finite.min(), "Max": finite.max(), "Mean": finite.mean(), "Std": finite.std()}
        wanted |= {"Zeros": (exact == 0).sum(), "NaN": np.isnan(exact).sum(), "Inf": np.isinf(exact).sum()}
        assert {fact: float(shown[fact]) for fact in wanted} == pytest.approx(wanted, rel=1e-5), name

        page.locator("canvas").hover(position={"x": 300, "y": 150})
        expect(page.locator("output")).not_to_contain_text("[0, 0")
        position, value = page.locator("output").inner_text().split(" = ")
        assert float(value) == pytest.approx(exact[tuple(map(int, position[1:-1].split(",")))], rel=1e-5), name
        page.keyboard.press("j")
    expect(page.get_by_text("damaged or cut short")).to_be_visible()


def test_a_binary_shows_its_hash_and_symbols_and_everything_downloads(page, client, softmax):
    artifacts = {artifact.name: artifact for artifact in client.artifacts(softmax.id)}
    page.goto(f"/jobs/{softmax.id}/artifacts")
    page.get_by_role("button", name="simulator.vector.o").click()
    expect(page.get_by_text(artifacts["compilations/0/simulator.vector.o"].sha256)).to_be_visible()
    expect(page.get_by_role("row", name="load_gm_to_ubuf").first).to_contain_text("function")

    with page.expect_download() as download:
        page.get_by_role("link", name="Download everything").click()
    assert {f"npubolt-{softmax.id}/{name}" for name in artifacts} < set(
        zipfile.ZipFile(download.value.path()).namelist()
    )


def test_the_extremes_of_64_bit_integers_are_exact(page, client):
    arrays = {
        "signed.npy": np.array([-(2**63) + 1, 2**53, 2**53 + 1]),
        "unsigned.npy": np.uint64([2**64 - 2, 2**64 - 3]),
    }
    job = client.submit(files={name: npy(array) for name, array in arrays.items()} | {"a.py": "pass"})
    for name, array in arrays.items():
        page.goto(f"/jobs/{job.id}/artifacts?file=source/{name}")
        expect(page.locator(".statistics")).to_contain_text(f"Min{array.min()}Max{array.max()}Mean")
