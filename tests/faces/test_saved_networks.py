import os
import shutil

import numpy as np
import pytest

from faceodds.errors import SetupError
from faceodds.faces.runtime import saved_networks
from faceodds.faces.runtime.core import check_device, import_openvino, shared_core
from faceodds.faces.runtime.network import Network, take_pixels
from faceodds.faces.runtime.placement import Placement, placing_networks
from faceodds.settings import Settings
from tests.support.server import run_faceodds

PICTURES = np.random.default_rng(1).integers(0, 256, (5, 1, 16, 16, 3), np.uint8)


def convolution(seed=0, padding=0):
    openvino = import_openvino()
    pixels, pads = openvino.opset13.parameter([1, 3, 16, 16], np.float32), [padding] * 2
    kernels = np.random.default_rng(seed).standard_normal((64, 3, 9, 9), np.float32)
    output = openvino.opset13.convolution(pixels, kernels, [1, 1], pads, pads, [1, 1])
    return take_pixels(openvino.Model([output], [pixels]), (1, 16, 16))


def outputs(folder, graph=None, threads=1, device="CPU", **options):
    with placing_networks(Placement(device, folder)):
        network = Network(graph or convolution(), threads, **options)
    return np.array(network.run(PICTURES)).tobytes()


def files_in(folder):
    """A file that is written anew has another inode."""
    return {path.name: path.stat().st_ino for path in folder.iterdir()}


@pytest.mark.parametrize("threads", [1, 2, 3])
def test_a_saved_network_is_read_and_answers_as_a_compiled_one(tmp_path, monkeypatch, threads):
    expected = outputs(None, threads=threads, heavy=True)
    assert outputs(tmp_path, threads=threads, heavy=True) == expected
    monkeypatch.setattr(type(shared_core()), "compile_model", lambda *_: pytest.fail("compiled"))
    assert outputs(tmp_path, threads=threads, heavy=True) == expected


def test_other_weights_or_operations_or_settings_get_a_file_of_their_own(tmp_path):
    kinds = [{}, {"graph": convolution(seed=1)}, {"graph": convolution(padding=1)}, {"threads": 3}]
    for count, kind in enumerate(kinds, 1):
        assert outputs(tmp_path, **kind) == outputs(None, **kind)
        assert len(files_in(tmp_path)) == count


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-1],
        lambda content: flipped(content, 40),
        lambda content: flipped(content, len(content) // 2),
    ],
)
def test_a_damaged_file_is_made_anew(tmp_path, damage):
    expected = outputs(tmp_path)
    (path,) = tmp_path.iterdir()
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert outputs(tmp_path) == expected
    assert path.read_bytes() != damaged


def test_a_file_from_a_machine_that_answers_otherwise_is_made_anew(tmp_path, monkeypatch):
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(saved_networks, "_answer_of", lambda _: bytes(32))
        expected = outputs(tmp_path)
    theirs = files_in(tmp_path)
    assert outputs(tmp_path) == expected
    assert (ours := files_in(tmp_path)) != theirs
    outputs(tmp_path)
    assert files_in(tmp_path) == ours


def test_a_folder_that_cannot_be_written_or_a_nearly_full_disk_saves_nothing(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert outputs(tmp_path / "file" / "networks") == outputs(None)
    usage = shutil.disk_usage(tmp_path)._replace(free=10_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert outputs(tmp_path / "networks") == outputs(None)
    assert files_in(tmp_path / "networks") == {}


def test_files_that_no_start_has_read_for_long_are_removed(tmp_path):
    outputs(tmp_path)
    used = files_in(tmp_path).keys()
    outputs(tmp_path, convolution(seed=1))
    unused = files_in(tmp_path).keys() - used
    for path in tmp_path.iterdir():
        os.utime(path, (0, 0))
    outputs(tmp_path)
    outputs(tmp_path, convolution(seed=2))
    assert files_in(tmp_path).keys() & (used | unused) == used


def test_another_device_gets_no_setting_that_only_a_processor_knows(tmp_path):
    """With no GPU at hand, OpenVINO's device that passes its work on stands in for one."""
    exact = outputs(None, full_precision=True)
    assert outputs(None, threads=2, device="HETERO:CPU", heavy=True) == exact


def test_the_device_is_a_variable_in_any_case_that_workers_inherit(monkeypatch):
    monkeypatch.setenv("FACEODDS_DEVICE", "gpu.1")
    assert Settings().as_environment()["FACEODDS_DEVICE"] == "GPU.1"


def test_a_device_is_accepted_if_openvino_lists_it(monkeypatch):
    listed = ["CPU", "GPU.0", "GPU.1"]
    monkeypatch.setattr(type(shared_core()), "available_devices", listed, raising=False)
    for device in ("CPU", "GPU", "GPU.1"):
        check_device(device)
    with pytest.raises(SetupError, match=r"no device NPU here, only CPU, GPU\.0, GPU\.1"):
        check_device("NPU")


@pytest.mark.thorough
def test_a_missing_device_stops_the_start_before_anything_is_stored(tmp_path):
    run = run_faceodds("serve", "--data-dir", tmp_path / "data", "--port=0", "--device=GPU.9")
    assert run.returncode != 0
    assert run.stderr.startswith("Error: OpenVINO finds no device GPU.9 here, only CPU")
    assert not (tmp_path / "data").exists()
