func.func @graph(%x: tensor<?x64xf32>, %bias: tensor<64xf32>) -> tensor<?xf32> {
  %first = arith.constant 0 : index
  %rows = tensor.dim %x, %first : tensor<?x64xf32>
  %matrix = tensor.empty(%rows) : tensor<?x64xf32>
  %spread = linalg.broadcast ins(%bias : tensor<64xf32>) outs(%matrix : tensor<?x64xf32>) dimensions = [0]
  %sum = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%x, %spread : tensor<?x64xf32>, tensor<?x64xf32>) outs(%matrix : tensor<?x64xf32>) -> tensor<?x64xf32>
  %powers = linalg.elemwise_unary {fun = #linalg.unary_fn<exp>} ins(%sum : tensor<?x64xf32>) outs(%matrix : tensor<?x64xf32>) -> tensor<?x64xf32>
  %zero = arith.constant 0.0 : f32
  %column = tensor.empty(%rows) : tensor<?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%column : tensor<?xf32>) -> tensor<?xf32>
  %totals = linalg.reduce { arith.addf } ins(%powers : tensor<?x64xf32>) outs(%zeros : tensor<?xf32>) dimensions = [1]
  return %totals : tensor<?xf32>
}
