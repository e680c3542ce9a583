// The result is a view from byte 16 of its buffer, but UB is addressed in blocks of 32.
!global = memref<128xf32, #hivm.address_space<gm>>
!room = memref<1024xi8, #hivm.address_space<ub>>
!tile = memref<128xf32, #hivm.address_space<ub>>

func.func @magnitude(%source: !global, %target: !global) {
  %room = memref.alloc() : !room
  %start = arith.constant 16 : index
  %values = memref.alloc() : !tile
  %sizes = memref.view %room[%start][] : !room to !tile
  hivm.hir.load ins(%source : !global) outs(%values : !tile)
  hivm.hir.vabs ins(%values : !tile) outs(%sizes : !tile)  // finding: misaligned
  hivm.hir.store ins(%sizes : !tile) outs(%target : !global)
  return
}
