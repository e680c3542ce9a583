"""How an operator refuses the arguments that it has and we do not."""

from host.errors import unsupported


def refuse_any(operator: str, features: dict[str, bool]) -> None:
    """`features` says of each whether the call uses it."""
    if used := [name for name, is_used in features.items() if is_used]:
        message = f"npubolt's torch_npu.{operator} lacks {', '.join(used)}. Compare with plain torch."
        raise unsupported(NotImplementedError, message)
