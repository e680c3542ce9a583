// Hand-written HIVM: copy a tile into the Unified Buffer, take its exponential, and copy it back.
// The compiler plans the memory and adds the synchronisation between the pipes.
!global = memref<1024xf16, #hivm.address_space<gm>>
!tile = memref<1024xf16, #hivm.address_space<ub>>

func.func @exponential(%source: !global, %target: !global) {
  %values = memref.alloc() : !tile
  hivm.hir.load ins(%source : !global) outs(%values : !tile)
  hivm.hir.vexp ins(%values : !tile) outs(%values : !tile)
  hivm.hir.store ins(%values : !tile) outs(%target : !global)
  return
}
