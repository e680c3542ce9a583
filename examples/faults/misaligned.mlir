// The tile is placed by hand at byte 16, but UB is addressed in blocks of 32.
!global = memref<128xf32, #hivm.address_space<gm>>
!tile = memref<128xf32, #hivm.address_space<ub>>

func.func @copy(%source: !global, %target: !global) {
  %place = arith.constant 16 : i64
  %values = hivm.hir.pointer_cast(%place) : !tile
  hivm.hir.load ins(%source : !global) outs(%values : !tile)
  hivm.hir.vabs ins(%values : !tile) outs(%values : !tile)  // finding: misaligned
  hivm.hir.store ins(%values : !tile) outs(%target : !global)
  return
}
