import time

import attrib

tallies = 0


def tally(by=1):
    global tallies
    tallies += by


def slow_reset():
    time.sleep(0.02)
    tally(1000)


def fail():
    raise ValueError('out of "luck"')


@attrib.row("text", "length")
def length(row):
    if (row.bits, row.param, len(row.operands)) != (64, "p", 2):
        return None
    return lambda: len(row.operands[0])


attrib.case("tally", labels={"size": "1"})(lambda: tally)
attrib.case("tallies")(lambda: lambda: tallies)
attrib.case("reset")(lambda: attrib.Call(tally, reset=slow_reset))
attrib.case("noisy")(lambda: lambda: print('{"result":1,"elapsed":-1}\nhalf a line', end=""))
attrib.case("fails")(lambda: fail)
g = attrib.group("g", lambda: 'é\t"\\', calls=7, samples=9, mode="only")
g.variant("a")(str)
g.variant('b "é"')(str)
attrib.serve()
