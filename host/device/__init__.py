"""The `npu` device for torch: real to its dispatcher, with the host's memory and the CPU's operators."""
