"""Loops of real frameworks. Each returns its step, and a function that waits and gives a result.

Seeds are fixed and the algorithms deterministic, so a result is the same in every run.
"""

import ctypes
import importlib.util
import os
import sys
import tempfile

UNUSABLE = 77
WORKLOADS = {}


def workload(steps):
    def register(function):
        WORKLOADS[function.__name__] = (function, steps)
        return function

    return register


def require(condition, reason):
    if not condition:
        print(reason, file=sys.stderr)
        sys.exit(UNUSABLE)


def torch_on_gpu():
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    import torch

    require(torch.version.cuda, "PyTorch was built without CUDA")
    torch.cuda.init()
    torch.manual_seed(0)
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    return torch


def jax_on_gpu():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ.setdefault("XLA_FLAGS", "--xla_gpu_deterministic_ops=true")
    import jax

    if hasattr(ctypes.CDLL(None), "simulated_busy_ns"):  # which has no files in /dev
        jax._src.hardware_utils.has_visible_nvidia_gpu = lambda: True
    require(importlib.util.find_spec("jax_plugins"), "JAX has no plugin for CUDA")
    jax.devices("cuda")
    return jax


def join_group(torch):
    store = torch.distributed.FileStore(tempfile.mkstemp()[1], 1)
    torch.distributed.init_process_group("nccl", store=store, rank=0, world_size=1)


def perceptron(torch, width):
    layers = [(torch.nn.Linear(width, width), torch.nn.GELU()) for _ in range(4)]
    return torch.nn.Sequential(*sum(layers, ())).cuda()


def trainer(torch, model, next_batch, in_half=False):
    optimizer = torch.optim.Adam(model.parameters())

    def step():
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=in_half):
            loss = model(next_batch()).square().mean()
        loss.backward()
        optimizer.step()

    return step, lambda: next(model.parameters()).sum().item()


@workload(200)
def training():
    """Bound by the host."""
    torch = torch_on_gpu()
    batch = torch.randn(32, 256, device="cuda")
    return trainer(torch, perceptron(torch, 256), lambda: batch)


@workload(50)
def large_training():
    """Bound by the device."""
    torch = torch_on_gpu()
    batch = torch.randn(8192, 4096, device="cuda")
    return trainer(torch, perceptron(torch, 4096), lambda: batch, in_half=True)


@workload(50)
def convolution():
    torch = torch_on_gpu()
    layers = [torch.nn.Conv2d(32, 32, 3), torch.nn.BatchNorm2d(32), torch.nn.ReLU()] * 3
    batch = torch.randn(16, 32, 64, 64, device="cuda")
    return trainer(torch, torch.nn.Sequential(*layers).cuda(), lambda: batch, in_half=True)


@workload(100)
def loader():
    """Its workers are forked after CUDA has started."""
    torch = torch_on_gpu()
    model = perceptron(torch, 256)
    data = torch.utils.data.DataLoader(torch.randn(2**17, 256), 32, num_workers=2, pin_memory=True)
    batches = iter(data)
    return trainer(torch, model, lambda: next(batches).cuda(non_blocking=True))


@workload(100)
def distributed():
    """One rank, over NCCL."""
    torch = torch_on_gpu()
    join_group(torch)
    model = torch.nn.parallel.DistributedDataParallel(perceptron(torch, 256))
    batch = torch.randn(32, 256, device="cuda")
    return trainer(torch, model, lambda: batch)


@workload(100)
def compiled():
    torch = torch_on_gpu()
    model = torch.compile(perceptron(torch, 256), mode="reduce-overhead")
    batch = torch.randn(32, 256, device="cuda")
    return trainer(torch, model, lambda: batch)


@workload(1000)
def graph():
    torch = torch_on_gpu()
    total = torch.zeros(64, device="cuda").add_(1)
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        total.add_(1).add_(2)
    return captured.replay, lambda: total.max().item()


@workload(5)
def decoding():
    """Twenty tokens from a GPT-2 with random weights."""
    torch = torch_on_gpu()
    import transformers

    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=4)).cuda().eval()
    prompt, tokens = torch.arange(16, device="cuda")[None], []

    def step():
        tokens[:] = model.generate(prompt, max_new_tokens=20, pad_token_id=0)[0].tolist()

    return step, lambda: tokens


@workload(1000)
def triton():
    global language  # Triton looks a kernel's names up in its module
    import triton.language as language
    from triton import jit

    @jit
    def increment(values):
        places = values + language.arange(0, 64)
        language.store(places, language.load(places) + 1)

    total = torch_on_gpu().zeros(64, device="cuda")
    return lambda: increment[(1,)](total), lambda: total.max().item()


@workload(1000)
def cupy():
    import cupy

    total = cupy.zeros(64, dtype="float32")
    return lambda: cupy.add(total, 1, out=total), lambda: float(total.max())


@workload(200)
def jax():
    jax = jax_on_gpu()
    batch, *weights = jax.random.normal(jax.random.key(0), (5, 256, 256)) / 16

    def loss(weights):
        values = batch
        for weight in weights:
            values = jax.nn.gelu(values @ weight)
        return (values**2).mean()

    @jax.jit
    def update(weights):
        return [weight - slope for weight, slope in zip(weights, jax.grad(loss)(weights))]

    def step():
        weights[:] = update(weights)

    return step, lambda: float(weights[0].sum())
