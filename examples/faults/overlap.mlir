// The two tiles are placed by hand, and the second starts one block into the first.
!global = memref<128xf32, #hivm.address_space<gm>>
!tile = memref<128xf32, #hivm.address_space<ub>>

func.func @exponential(%source: !global, %target: !global) {
  %first = arith.constant 0 : i64
  %second = arith.constant 32 : i64
  %values = hivm.hir.pointer_cast(%first) : !tile
  %powers = hivm.hir.pointer_cast(%second) : !tile
  hivm.hir.load ins(%source : !global) outs(%values : !tile)
  hivm.hir.vexp ins(%values : !tile) outs(%powers : !tile)  // finding: overlap
  hivm.hir.store ins(%powers : !tile) outs(%target : !global)
  return
}
