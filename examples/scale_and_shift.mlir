// Tensor-level MLIR. The compiler fuses x * gain + bias and tiles it for the chip's cores; the inputs are generated.
!matrix = tensor<256x512xf32>

func.func @scale_and_shift(%x: !matrix, %gain: !matrix, %bias: !matrix) -> !matrix {
  %empty = tensor.empty() : !matrix
  %scaled = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>}
      ins(%x, %gain : !matrix, !matrix) outs(%empty : !matrix) -> !matrix
  %shifted = linalg.elemwise_binary {fun = #linalg.binary_fn<add>}
      ins(%scaled, %bias : !matrix, !matrix) outs(%empty : !matrix) -> !matrix
  return %shifted : !matrix
}
