"""A pretend CUDA device, which finds faults of placement, and waits, on a machine without a GPU.

Every tensor really lies on the CPU. A mark on its storage says that it is on the device, or in
pinned memory. As CUDA does, the device refuses mixed devices, `.numpy()` and the CPU's generators.
It notes each call at which the host would wait for a real one. It knows nothing of a GPU's
rounding, kernels, streams or speed, and does not see inside a backward pass or TorchScript.
"""

import contextlib
import inspect
import traceback
from types import SimpleNamespace
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode

CPU, CUDA = torch.device("cpu"), torch.device("cuda", 0)
# These need a value, a shape or an error code that only the device knows.
WAITING = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "__format__"}
WAITING |= {"equal", "allclose", "nonzero", "argwhere", "masked_select", "bincount", "unique"}
WAITING |= {"unique_consecutive", "linalg_svd", "linalg_svdvals", "linalg_eigh", "linalg_eigvalsh"}
WAITING |= {"linalg_cholesky", "linalg_inv", "linalg_solve", "linalg_pinv", "linalg_lstsq"}
MOVING = {"to", "cpu", "cuda", "type_as"}
FROM_DATA = {"tensor", "as_tensor", "new_tensor"}
UNWATCHED = {"_parse_to", "_has_compatible_shallow_copy_type", "__set__", "device", "__len__"}


def place(tensor):
    return getattr(tensor.untyped_storage(), "place", "host")


def marked(tensor, where):
    tensor.untyped_storage().place = where
    return tensor


def tensors_in(*things):
    found = []
    for thing in things:
        if isinstance(thing, torch.Tensor):
            found.append(thing)
        elif isinstance(thing, list | tuple):
            found += tensors_in(*thing)
    return found


class PretendGPU(TorchFunctionMode):
    """`waits` lists each wait with its line of source, and `free` is the memory left, in bytes."""

    def __init__(self):
        super().__init__()
        self.waits, self.free = [], 2**30

    def wait(self, why):
        frames = (frame for frame, _ in traceback.walk_stack(inspect.currentframe()))
        caller = next(frame for frame in frames if frame.f_code.co_filename != __file__)
        self.waits.append(f"{why} at {caller.f_code.co_filename}:{caller.f_lineno}")

    def copy(self, source, to_device, non_blocking):
        if place(source) == "device" and not to_device:
            self.wait("a copy to the host")
        elif to_device and place(source) != "device":
            if not (non_blocking and place(source) == "pinned"):
                self.wait("a copy that is blocking, or not from pinned memory")

    def move(self, name, tensor, *args, **kwargs):
        there = place(tensor) == "device"
        if name in ("cpu", "cuda"):
            args = (name,)
        device, dtype, non_blocking, _ = torch._C._nn._parse_to(
            *args, **{key: value for key, value in kwargs.items() if key != "copy"}
        )
        if like := tensors_in(args):
            to_device = place(like[0]) == "device"
        else:
            to_device = there if device is None else device.type == "cuda"
        self.copy(tensor, to_device, non_blocking)
        moved = tensor.to(dtype or tensor.dtype, copy=kwargs.get("copy") or there != to_device)
        return marked(moved, "device") if to_device else moved

    def check_indices(self, tensor, indices):
        for index in indices if isinstance(indices, tuple) else [indices]:
            if isinstance(index, list | range):
                index = torch.tensor(index)
            if not isinstance(index, torch.Tensor):
                continue
            if place(index) == "device" and place(tensor) != "device":
                raise RuntimeError("A tensor on the host has indices on the device.")
            if place(tensor) == "device" and index.dtype == torch.bool:
                self.wait("a mask as an index")
            elif place(tensor) == "device" and (place(index) == "device") != (index.ndim > 0):
                self.wait("indices from the host, or one number from the device")

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = getattr(func, "__name__", ""), dict(kwargs or {})
        if name in UNWATCHED:
            return func(*args, **kwargs)
        if name in MOVING:
            return self.move(name, *args, **kwargs)
        given = tensors_in(*args, *kwargs.values())
        there = any(place(tensor) == "device" for tensor in given)
        if name == "__get__" and there:
            answers = {"device": CUDA, "is_cuda": True, "is_cpu": False}
            if func.__self__.__name__ in answers:
                return answers[func.__self__.__name__]

        if kwargs.get("device") is not None:
            there = torch.device(kwargs["device"]).type == "cuda"
            kwargs["device"] = CPU if there else kwargs["device"]
        if name in FROM_DATA:
            data = args[name == "new_tensor"]
            if isinstance(data, torch.Tensor) and name == "as_tensor":
                return self.move(
                    "to", data, CUDA if there else CPU, kwargs.get("dtype") or data.dtype
                )
            if there:
                self.wait("a tensor made from the host's data")
                return marked(func(*args, **kwargs).clone(), "device")
        elif name == "copy_":
            self.copy(args[1], place(args[0]) == "device", kwargs.get("non_blocking"))
            return func(*args, **kwargs)
        elif name in ("__getitem__", "__setitem__"):
            self.check_indices(*args[:2])
            for value in tensors_in(args[2:]):
                self.copy(value, place(args[0]) == "device", False)
            there = place(args[0]) == "device"
        elif there:
            if name in ("numpy", "__array__"):
                raise TypeError("A tensor on the device has no NumPy array.")
            if kwargs.get("generator") is not None:
                raise RuntimeError(f"{name} on the device was given a generator of the CPU.")
            if "device" not in kwargs and any(t.ndim and place(t) != "device" for t in given):
                raise RuntimeError(f"{name} was given tensors on both the host and the device.")
            if name in WAITING or (name == "where" and len(args) == 1):
                self.wait(name)
        result = func(*args, **kwargs)
        for tensor in tensors_in(result) if there else ():
            if tensor.ndim or not any(tensor is old for old in given):
                marked(tensor, "device")
        return result


def call_script(function, *args, call=torch.jit.ScriptFunction.__call__, **kwargs):
    """Mark the result of a TorchScript function, such as geoopt's, which bypasses every mode."""
    result = call(function, *args, **kwargs)
    if any(place(tensor) == "device" for tensor in tensors_in(args)):
        for tensor in tensors_in(result):
            marked(tensor, "device")
    return result


class Autocast(torch.autocast):
    def __init__(self, device_type, *args, **kwargs):
        super().__init__("cpu", *args, **kwargs)


@contextlib.contextmanager
def pretend_gpu():
    """Inside this block `cuda` is the pretend device, which is yielded."""
    gpu, stream = PretendGPU(), SimpleNamespace(wait_stream=lambda _: None)
    answers = {
        "is_available": lambda: True,
        "device_count": lambda: 1,
        "get_device_name": lambda *_: "a pretend GPU",
        "get_device_capability": lambda *_: (8, 0),
        "get_device_properties": lambda *_: SimpleNamespace(total_memory=2**30),
        "is_current_stream_capturing": lambda: False,
        "mem_get_info": lambda *_: (gpu.free, 2**30),
        "Stream": lambda *_: stream,
        "current_stream": lambda *_: stream,
        "stream": contextlib.nullcontext,
        "device": type("Device", (contextlib.nullcontext,), {}),  # PyTorch tests for this class
    }
    # A mode acts on one thread only, and memory is pinned on others too.
    methods = {
        "pin_memory": lambda self: (
            self if place(self) == "pinned" else marked(self.clone(), "pinned")
        ),
        "is_pinned": lambda self: place(self) == "pinned",
        "record_stream": lambda *_: None,
    }
    with (
        mock.patch.multiple(torch.cuda, **answers),
        mock.patch.multiple(torch.Tensor, **methods),
        mock.patch.object(torch.jit.ScriptFunction, "__call__", call_script),
        mock.patch.object(torch, "autocast", Autocast),
        mock.patch.object(torch.accelerator, "current_accelerator", return_value=None),
        gpu,
    ):
        yield gpu
