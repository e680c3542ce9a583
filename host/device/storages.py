"""Which of torch's storages count as being on the device. Imports no torch, so the driver can ask without it."""

from typing import Any
from weakref import WeakSet

# Torch keeps a storage's Python object for as long as any tensor uses the storage.
device_storages: WeakSet[Any] = WeakSet()
