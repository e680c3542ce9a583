// An event is set and never waited for, so the next kernel on this core would find it set.
!global = memref<128xf32, #hivm.address_space<gm>>
!tile = memref<128xf32, #hivm.address_space<ub>>

func.func @copy(%source: !global, %target: !global) {
  %values = memref.alloc() : !tile
  hivm.hir.load ins(%source : !global) outs(%values : !tile)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_V>, <EVENT_ID4>]  // finding: unpaired-sync
  hivm.hir.store ins(%values : !tile) outs(%target : !global)
  return
}
