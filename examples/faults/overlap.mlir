// The two tiles share one buffer, and the second starts one block into the first.
!global = memref<128xf32, #hivm.address_space<gm>>
!room = memref<256xf32, #hivm.address_space<ub>>
!tile = memref<128xf32, strided<[1]>, #hivm.address_space<ub>>
!later = memref<128xf32, strided<[1], offset: 8>, #hivm.address_space<ub>>

func.func @exponential(%source: !global, %target: !global) {
  %room = memref.alloc() : !room
  %values = memref.subview %room[0] [128] [1] : !room to !tile
  %powers = memref.subview %room[8] [128] [1] : !room to !later
  hivm.hir.load ins(%source : !global) outs(%values : !tile)
  hivm.hir.vexp ins(%values : !tile) outs(%powers : !later)  // finding: overlap
  hivm.hir.store ins(%powers : !later) outs(%target : !global)
  return
}
