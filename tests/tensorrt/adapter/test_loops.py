import numpy as np

from tests.tensorrt.harness import Build, check, constant, random, trt


def running_sum(network, x, kind, reverse=False, limit=None):
    loop = network.add_loop()
    limit = limit or constant(network, 3, "int32")
    loop.add_trip_limit(limit, trt.TripLimit.COUNT)
    total = loop.add_recurrence(constant(network, [0, 0]))
    item = loop.add_iterator(x, 0, reverse).get_output(0)
    after = network.add_elementwise(total.get_output(0), item, trt.ElementWiseOperation.SUM)
    total.set_input(1, after.get_output(0))
    if kind == "LAST_VALUE":
        return loop.add_loop_output(total.get_output(0), trt.LoopOutput.LAST_VALUE)
    output = loop.add_loop_output(after.get_output(0), trt.LoopOutput[kind], 1)
    output.set_input(1, limit)
    return output


def test_each_kind_of_output():
    x = random(3, 2)
    check(lambda n, t: running_sum(n, t, "LAST_VALUE"), x.sum(0), x)
    check(lambda n, t: running_sum(n, t, "CONCATENATE"), x.cumsum(0).T, x)
    check(lambda n, t: running_sum(n, t, "REVERSE", True), x[::-1].cumsum(0)[::-1].T, x)


def test_a_count_that_is_an_input_is_refused():
    build = Build()
    x, limit = build.add_inputs(random(3, 2), np.int32(3))
    build.mark(running_sum(build.network, x, "LAST_VALUE", limit=limit))
    assert build.serialized() is None
    assert "constant number of iterations" in build.log.text()
