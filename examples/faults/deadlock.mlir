// The store waits for event 5, but the load sets event 4.
!global = memref<128xf32, #hivm.address_space<gm>>
!tile = memref<128xf32, #hivm.address_space<ub>>

func.func @copy(%source: !global, %target: !global) {
  %values = memref.alloc() : !tile
  hivm.hir.load ins(%source : !global) outs(%values : !tile)
  hivm.hir.set_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID4>]
  hivm.hir.wait_flag[<PIPE_MTE2>, <PIPE_MTE3>, <EVENT_ID5>]  // finding: deadlock
  hivm.hir.store ins(%values : !tile) outs(%target : !global)
  return
}
