func.func @argmax(%x: tensor<1x3xf32>, %places: tensor<1x3xi32>, %out: memref<1xi32>,
                  %gx: i32, %gy: i32, %gz: i32) attributes {global_kernel = "local"} {
  %values = tensor.empty() : tensor<1xf32>
  %indices = tensor.empty() : tensor<1xi32>
  %best:2 = linalg.reduce ins(%x, %places : tensor<1x3xf32>, tensor<1x3xi32>)
      outs(%values, %indices : tensor<1xf32>, tensor<1xi32>) dimensions = [1] {reduce_mode = "max_with_index"}
    (%value: f32, %index: i32, %best_value: f32, %best_index: i32) {
      %better = arith.cmpf ogt, %value, %best_value : f32
      %0 = arith.select %better, %value, %best_value : f32
      %1 = arith.select %better, %index, %best_index : i32
      linalg.yield %0, %1 : f32, i32
    }
  bufferization.materialize_in_destination %best#1 in writable %out : (tensor<1xi32>, memref<1xi32>) -> ()
  return
}
