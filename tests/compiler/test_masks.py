import numpy as np

from tests.compiler import kernels
from tests.compiler.kernels import ttir
from tests.support.compiling import line_of


def test_only_the_accesses_that_lost_their_mask_are_marked(compile_ir):
    result = compile_ir(ttir(kernels.masked_accesses, 32))
    sites = [site for site in result.executable.sites if site.stack]
    marked = {(site.stack[0].line, site.operation, site.widened_by) for site in sites if site.widened_by}
    load, store, discrete = "load_gm_to_ubuf_1d_float", "store_ubuf_to_gm_1d_float", "discrete-mask-access-conversion"
    expected = [
        ("values = ", load, discrete),
        ("strided store", load, discrete),
        ("strided store", store, discrete),
        ("gathered = ", "memref.load", "triton-to-unstructure"),
        ("single = ", "memref.load", "triton-to-linalg"),
        ("strided atomic", store, discrete),
        ("before = ", load, "triton-to-linalg"),
    ]
    assert marked == {(line_of(kernels.masked_accesses, text), *rest) for text, *rest in expected}
    first_line = line_of(kernels.masked_accesses, "values = ")
    loads = [site.widened_by for site in sites if (site.stack[0].line, site.operation) == (first_line, load)]
    assert loads[0] == discrete and set(loads[1:]) == {None}
    assert next(each for each in result.passes if each.name == "triton-to-unstructure").changed


def test_the_advised_rewrites_stay_inside_their_tensors(compile_ir, launch):
    result = compile_ir(ttir(kernels.rewritten_accesses, 256))
    assert not any(site.widened_by for site in result.executable.sites)
    x, out = np.arange(200, dtype=np.float32), np.full(200, -1, np.float32)
    assert [each for each in launch(result, x, out, 200).findings if each.severity != "advice"] == []
    assert list(out) == [2 * 199, -1] * 100
