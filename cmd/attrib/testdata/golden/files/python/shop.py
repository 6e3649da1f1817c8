from itertools import repeat

KNOWN = set(range(200))


def is_known(item: int) -> bool:
    return item in KNOWN


def tax() -> None:
    for _ in repeat(None, 900):
        pass


def total(items: list[int]) -> int:
    known = 0
    for item in items:
        known += is_known(item)
    return known


def checkout(items: list[int]) -> int:
    tax()
    return total(items)
