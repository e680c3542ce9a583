"""A service with a second toolchain and a device. CANN and the device are stand-ins."""

import re

import pytest
from playwright.sync_api import expect

from tests.devices.conftest import cache, cann, toolchain_command, toolchains  # noqa: F401
from tests.web.steps import run


@pytest.fixture(scope="module")
def service(start_service, cann, toolchains):  # noqa: F811
    device = {"cann_dir": cann, "npu_devices": cann.parent / "dev/davinci5", "job_packages": cann / "python"}
    with start_service(toolchains_dir=toolchains, **device) as service:
        yield service


def test_a_job_on_the_npu_has_a_binary_and_a_measured_time_beside_the_estimate(page, service):
    page.goto("/")
    page.get_by_role("button", name="Options").click()
    page.get_by_label("Executor").select_option(label="NPU")
    [launch] = service.client.job(run(page, "passed")).launches
    measured, estimated = f"{launch.measured_us:.3g} µs", f"{launch.estimated_us:.3g} µs"
    launches = page.get_by_role("region", name="Launches")
    expect(launches.locator("th:nth-last-child(-n+2)")).to_have_text(["Measured on the NPU", "Estimated on the chip"])
    expect(launches.locator("td:nth-last-child(-n+2)")).to_have_text([measured, estimated])

    page.get_by_role("link", name=estimated).click()
    expect(page.locator(".profile > header h2")).to_contain_text([f"{estimated} estimated", f"{measured} measured"])
    page.go_back()
    page.get_by_role("link", name="for the NPU").click()
    expect(page.get_by_role("heading", name="compilations/0/kernel.o")).to_be_visible()


def test_another_toolchain_is_chosen_and_kept(page, service):
    page.goto("/?example=scale_and_shift.mlir")
    page.get_by_role("button", name="Options").click()
    page.get_by_label("Toolchain").select_option("1.1.0")
    page.get_by_label("Compile only").check()
    run(page, "passed")
    expect(page.get_by_role("heading", name=re.compile("Compilations.*toolchain 1.1.0"))).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Options 1").click()
    expect(page.get_by_label("Toolchain")).to_have_value("1.1.0")
