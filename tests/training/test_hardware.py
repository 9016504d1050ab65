import warnings

import pytest
import torch

from training import hardware
from training.devices import low_precision
from training.errors import TrainingError

CUDA_13 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]
OLD_DRIVER = (
    "CUDA initialization: The NVIDIA driver on your system is too old (found version 12020). Please update your GPU "
    "driver by downloading and installing a new version."
)


@pytest.fixture(autouse=True)
def fresh_answers():
    clear()
    yield
    clear()


def clear():
    hardware.choose_device.cache_clear()
    hardware.precision_of.cache_clear()


@pytest.fixture
def machine(monkeypatch):
    """Makes torch see a card of some compute capability, or none, and perhaps warn as it looks."""

    def install(capability, warning=None, archs=CUDA_13, built=True):
        def is_available():
            if warning:
                warnings.warn(warning, stacklevel=1)
            return capability is not None

        monkeypatch.setattr(hardware, "_has_nvidia_driver", lambda: True)
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: built)
        monkeypatch.setattr(torch.cuda, "is_available", is_available)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: archs)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: "Card")
        monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
        monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: capability >= (8, 0))

    return install


@pytest.mark.parametrize(
    ("capability", "archs", "precision"),
    [
        ((7, 5), CUDA_13, "float16"),
        ((8, 9), CUDA_13, "bfloat16"),
        ((9, 0), ["sm_90a"], "bfloat16"),
        ((13, 0), CUDA_13, "bfloat16"),
        ((6, 1), ["sm_50", "sm_60"], "float32"),
    ],
)
def test_a_supported_card_is_used(machine, caplog, capability, archs, precision):
    machine(capability, archs=archs)
    assert [hardware.choose_device(each) for each in ("auto", "cuda", "cpu")] == ["cuda", "cuda", "cpu"]
    assert hardware.precision_of("cuda") == precision
    assert not caplog.messages


@pytest.mark.parametrize(
    ("found", "cause"),
    [
        ({"capability": (6, 1)}, "does not support the Card (compute capability 6.1)"),
        ({"capability": (7, 0)}, "does not support the Card (compute capability 7.0)"),
        ({"capability": (11, 0)}, "does not support the Card (compute capability 11.0)"),
        ({"capability": None, "warning": OLD_DRIVER}, "driver on your system is too old (found version 12020))."),
        ({"capability": None, "built": False}, "built without CUDA"),
    ],
)
def test_a_card_that_cannot_be_used_gets_one_message_and_the_cpu(machine, caplog, recwarn, found, cause):
    machine(**found)
    assert hardware.choose_device("auto") == hardware.choose_device("auto") == "cpu"
    (message,) = caplog.messages
    assert cause in message
    with pytest.raises(TrainingError) as error:
        hardware.choose_device("cuda")
    assert cause in str(error.value)
    assert not recwarn


def test_a_hidden_card_is_no_news_unless_it_was_asked_for(machine, caplog):
    machine(None)
    assert hardware.choose_device("auto") == "cpu"
    assert not caplog.messages
    with pytest.raises(TrainingError, match=r'"cuda", but torch finds no NVIDIA GPU'):
        hardware.choose_device("cuda")


def test_an_apple_gpu_must_be_asked_for(machine, monkeypatch):
    machine(None)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(TrainingError, match="no Apple GPU"):
        hardware.choose_device("mps")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert (hardware.choose_device("auto"), hardware.choose_device("mps")) == ("cpu", "mps")


def test_the_processor_has_bfloat16_where_torch_says_so():
    has_it = torch.cpu.get_capabilities().get("avx512_bf16", False)
    assert (hardware.precision_of("cpu") == "bfloat16") == has_it
    with low_precision(torch.device("cpu")):
        assert torch.is_autocast_enabled("cpu") == has_it
