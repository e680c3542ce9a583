"""MLIR that needs more than one call of one entry: dynamic shapes, matrix products and printing."""

import numpy as np
import pytest

SCALED = """
!t = tensor<?x?xf32>
func.func @scaled(%x: !t, %y: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : !t
  %columns = tensor.dim %x, %c1 : !t
  %empty = tensor.empty(%rows, %columns) : !t
  %power = linalg.elemwise_unary {fun = #linalg.unary_fn<exp>} ins(%x : !t) outs(%empty : !t) -> !t
  %scaled = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%power, %y : !t, !t) outs(%empty : !t) -> !t
  return %scaled : !t
}
"""
ROW_SUMS = """
func.func @row_sums(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %empty = tensor.empty(%rows) : tensor<?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %sums = linalg.reduce { arith.addf } ins(%x : tensor<?x?xf32>) outs(%zeros : tensor<?xf32>) dimensions = [1]
  return %sums : tensor<?xf32>
}
"""
PRODUCT = """
func.func @product(%a: tensor<{a}xf16>, %b: tensor<{b}xf16>) -> tensor<300x144xf16> {{
  %empty = tensor.empty() : tensor<300x144xf16>
  %c = {operation} ins(%a, %b : tensor<{a}xf16>, tensor<{b}xf16>)
      outs(%empty : tensor<300x144xf16>) -> tensor<300x144xf16>
  return %c : tensor<300x144xf16>
}}
"""
HIVM_PRODUCT = """
!a = memref<300x272xf16, #hivm.address_space<gm>>
!b = memref<272x144xf16, #hivm.address_space<gm>>
!c = memref<300x144xf16, #hivm.address_space<gm>>
func.func @product(%a: !a, %b: !b, %c: !c) {
  hivm.hir.matmul ins(%a, %b : !a, !b) outs(%c : !c)
  return
}
"""
# In Triton's calling convention: locks, workspace, the kernel's arguments, the grid and the program's ids.
HFUSION_PRINT = """
func.func @shown(%locks: memref<?xi8>, %workspace: memref<?xi8>, %x: memref<?xf32>, %n: i32,
                 %gx: i32, %gy: i32, %gz: i32, %px: i32, %py: i32, %pz: i32)
    attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64, global_kernel = "local"} {
  %four = memref.reinterpret_cast %x to offset: [0], sizes: [4], strides: [1] : memref<?xf32> to memref<4xf32>
  %tile = memref.alloc() : memref<4xf32>
  memref.copy %four, %tile : memref<4xf32> to memref<4xf32>
  %values = bufferization.to_tensor %tile restrict writable : memref<4xf32>
  hfusion.print "values: " {hex = false} %values : tensor<4xf32>
  hfusion.print "n: " {hex = false} %n : i32
  return
}
"""
HIVM_DEBUG = """
!global = memref<8xi32, #hivm.address_space<gm>>
!tile = memref<8xi32, #hivm.address_space<ub>>
func.func @shown(%x: !global, %count: i32) {
  %tile = memref.alloc() : !tile
  hivm.hir.load ins(%x : !global) outs(%tile : !tile)
  hivm.hir.debug {debugtype = "print", hex = false, prefix = "tile: "} %tile : !tile
  hivm.hir.debug {debugtype = "print", hex = false, prefix = "count: "} %count : i32
  %ten = arith.constant 10 : i32
  %few = arith.cmpi slt, %count, %ten : i32
  hivm.hir.debug {debugtype = "assert", hex = false, prefix = "too many"} %few : i1
  return
}
"""


def errors(outcome):
    return [finding for finding in outcome.findings if finding.severity == "error"]


def normal(*shape, dtype=np.float32):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def test_one_element_wise_compilation_serves_every_shape(compile_ir, launch):
    result = compile_ir(SCALED, file="k.mlir")
    assert result.executable.tiling_parameters
    for shape in [(1, 1), (3, 7), (257, 136), (2, 70_001)]:
        x, out = normal(*shape), np.zeros(shape, np.float32)
        assert errors(launch(result, x, x + 1, out)) == []
        np.testing.assert_allclose(out, np.exp(x) * (x + 1), rtol=1e-5)

    # The vendor's tiling function fits 190 rows of 129 in a tile, but its kernel pads each to 136.
    x = normal(257, 129)
    assert errors(launch(result, x, x + 1, np.zeros_like(x)))[0].kind == "out-of-bounds"


def test_tiling_function_selects_the_reduction_for_the_shape(compile_ir, launch):
    result = compile_ir(ROW_SUMS, file="k.mlir")
    assert all(f"func.func @row_sums_{key}(".encode() in result.artifacts["kernel.hivm.mlir"] for key in (0, 1))
    for shape in [(1, 1), (100, 33), (5, 8000), (3, 50_001)]:  # the last has rows longer than a tile
        x, out = normal(*shape), np.zeros(shape[0], np.float32)
        assert errors(launch(result, x, out)) == []
        np.testing.assert_allclose(out, x.sum(axis=1, dtype=np.float64), atol=1e-3)


def test_hivm_product_runs(compile_ir, launch):
    a, b, out = normal(300, 272, dtype=np.float16), normal(272, 144, dtype=np.float16), np.zeros((300, 144), np.float16)
    assert errors(launch(compile_ir(HIVM_PRODUCT, file="k.mlir"), a, b, out)) == []
    np.testing.assert_allclose(out, a.astype(np.float32) @ b.astype(np.float32), rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize(
    ("operation", "b", "template"),
    [("matmul", "272x144", "_TAhalf_TBhalf_TCfloat,"), ("matmul_transpose_b", "144x272", "_TChalf_TTint64_t,")],
)
def test_graphs_product_is_unsupported_since_the_library_lacks_it(compile_ir, operation, b, template):
    result = compile_ir(PRODUCT.format(operation=f"linalg.{operation}", a="300x272", b=b), file="k.mlir")
    assert result.compilation.succeeded
    assert (result.unrunnable.kind, result.unrunnable.line) == ("unsupported", 4)
    assert template in result.unrunnable.message and "hivm.hir.matmul" in result.unrunnable.message


def test_hfusion_print(compile_ir, launch):
    outcome = launch(compile_ir(HFUSION_PRINT, file="k.mlir"), np.arange(4, dtype=np.float32) / 2, -7, grid=1)
    assert errors(outcome) == []
    assert "values: \n[0.000000,0.500000,1.000000,1.500000]\nn: \n-7\n" in outcome.output


def test_hivm_debug_prints_and_asserts(compile_ir, launch):
    result = compile_ir(HIVM_DEBUG, file="k.mlir")
    x = np.arange(8, dtype=np.int32) - 2
    outcome = launch(result, x, 9)
    assert errors(outcome) == []
    [failure] = errors(launch(result, x, 255))
    assert (failure.kind, failure.line) == ("assert", 11) and "too many" in failure.message
    assert "tile: \n[-2,-1,0,1,2,3,4,5]\ncount: \n9\n" in outcome.output


def test_the_final_hivm_of_a_graph_runs_as_a_new_job(compile_ir, launch):
    final = compile_ir(SCALED, file="k.mlir").artifacts["kernel.hivm.mlir"].decode()
    assert "hfusion.fusion_kind" in final
    result = compile_ir(final, file="final.mlir")
    x, y, out = np.ones((8, 64), np.float32), np.full((8, 64), 2, np.float32), np.zeros((8, 64), np.float32)
    assert result.passes[0].stage == "final" and not launch(result, x, y, out).findings
    np.testing.assert_allclose(out, 2 * np.e, rtol=1e-6)
