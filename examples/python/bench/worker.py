"""A worker for attrib."""

from collections.abc import Callable

import attrib


@attrib.case("sort.shuffled")
def sort() -> attrib.Call:
    # This function is the set-up, which is neither counted nor timed.
    shuffled = [i * 7919 % 1000 for i in range(1000)]
    work: list[int] = []

    # Sorting changes its input, so a reset restores it before each call.
    def restore() -> None:
        work[:] = shuffled

    return attrib.Call(work.sort, reset=restore)


@attrib.case("parse.integer")
def parse() -> Callable[[], int]:
    text = "1234567890"
    return lambda: int(text)


attrib.serve()
