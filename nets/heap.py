"""Settles what uninitialised memory holds, for faults whose symptom depends on it."""


def filled_with(byte: int) -> dict[str, str]:
    """The environment in which glibc fills every new allocation with `byte`, from 0 to 254."""
    # The allocator's per-thread cache would hand out memory without filling it.
    return {"MALLOC_PERTURB_": str(255 - byte), "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
