func.func @graph(%x: tensor<48x64xf32>, %bias: tensor<64xf32>) -> tensor<48xf32> {
  %matrix = tensor.empty() : tensor<48x64xf32>
  %spread = linalg.broadcast ins(%bias : tensor<64xf32>) outs(%matrix : tensor<48x64xf32>) dimensions = [0]
  %sum = linalg.elemwise_binary {fun = #linalg.binary_fn<add>} ins(%x, %spread : tensor<48x64xf32>, tensor<48x64xf32>) outs(%matrix : tensor<48x64xf32>) -> tensor<48x64xf32>
  %powers = linalg.elemwise_unary {fun = #linalg.unary_fn<exp>} ins(%sum : tensor<48x64xf32>) outs(%matrix : tensor<48x64xf32>) -> tensor<48x64xf32>
  %zero = arith.constant 0.0 : f32
  %column = tensor.empty() : tensor<48xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%column : tensor<48xf32>) -> tensor<48xf32>
  %totals = linalg.reduce { arith.addf } ins(%powers : tensor<48x64xf32>) outs(%zeros : tensor<48xf32>) dimensions = [1]
  return %totals : tensor<48xf32>
}
