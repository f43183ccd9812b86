from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from faceodds.errors import SetupError
from faceodds.faces.encoders.registry import YUNET
from faceodds.faces.runtime.network import Network, read_graph, take_pixels
from faceodds.faces.runtime.weights import read_weights
from faceodds.process.cores import counted_as_job, is_only_job


@pytest.fixture(scope="module")
def graph(weights_dir):
    return take_pixels(read_graph(read_weights(YUNET, weights_dir)), (1, 64, 64))


@pytest.fixture(scope="module")
def pictures():
    return np.random.default_rng(0).integers(0, 256, (9, 64, 64, 3), np.uint8)


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_outputs_keep_their_order_however_many_threads_share_the_lanes(graph, pictures, threads):
    alone, shared = Network(graph, 1), Network(graph, threads)
    expected = [alone.run([picture])[0] for picture in pictures]
    assert not np.array_equal(expected[0], expected[1])
    counts = list(range(len(pictures) + 1)) * 5
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda count: shared.run(pictures[:count]), counts)
        for count, outputs in zip(counts, answers, strict=True):
            np.testing.assert_array_equal(outputs, expected[:count])


def test_a_lone_job_gets_the_answers_of_a_busy_process(graph, pictures):
    network = Network(graph, 2, heavy=True)
    busy = network.run(pictures)
    with counted_as_job():
        assert is_only_job()
        np.testing.assert_array_equal([network.run([one])[0] for one in pictures], busy)
        with counted_as_job():
            assert not is_only_job()


def test_an_input_that_fails_midway_costs_no_lane(graph, pictures):
    def failing():
        yield from pictures
        raise OSError("truncated")

    network = Network(graph, 2)
    for _ in range(3):
        with pytest.raises(OSError, match="truncated"):
            network.run(failing())
    assert len(network.run(pictures)) == len(pictures)


def test_a_file_that_is_no_network_is_refused():
    with pytest.raises(SetupError, match="ONNX"):
        read_graph(b"not a network")
