"""Loops with one supposed waste. Each has a twin with the fix, which shows what the fix saves.

A loop returns its step and its last wait, as in workloads.py. Each size lasts about a second.
"""

import time
from collections import namedtuple

from workloads import jax_on_gpu, join_group, perceptron, torch_on_gpu

Twin = namedtuple("Twin", "make framework rule sizes")
SIZES = ("small", "medium", "large")
TWINS = {}


def twin(framework, rule, *sizes):
    """`rule` is the one whose advice the fix follows. A size is the steps and the arguments."""

    def register(make):
        TWINS[make.__name__] = Twin(make, framework, rule, dict(zip(SIZES, sizes)))
        return make

    return register


def work_on_host(milliseconds):
    end = time.perf_counter() + milliseconds / 1000
    while time.perf_counter() < end:
        pass


def as_graph(torch, step):
    side, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step()
    torch.cuda.current_stream().wait_stream(side)
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def descent(torch, rows, width, wrap=lambda model: model):
    """A training step that returns its loss, with its batch and the wait for its result."""
    model, batch = perceptron(torch, width), torch.randn(rows, width, device="cuda")
    optimizer, forward = torch.optim.SGD(model.parameters(), 0.01, 0.9), wrap(model)

    def step():
        optimizer.zero_grad()
        with torch.cuda.nvtx.range("forward"):
            loss = forward(batch).square().mean()
        with torch.cuda.nvtx.range("backward"):
            loss.backward()
        optimizer.step()
        return loss.detach()

    return step, batch, lambda: next(model.parameters()).sum().item()


def training(fixed, *arguments):
    torch = torch_on_gpu()
    step, _, finish = descent(torch, *arguments)
    step()  # creates the optimizer's state, which a graph must not do
    return as_graph(torch, step) if fixed else step, finish


@twin("pytorch", "launch-bound", (800, 8, 64), (800, 32, 256), (800, 256, 1024))
def small_model(fixed, rows, width):
    """The host cannot launch fast enough. The fix is a graph."""
    return training(fixed, rows, width)


@twin("pytorch", "launch-bound", (200, 2560, 2048), (125, 4096, 2048), (60, 3072, 4096))
def large_model(fixed, rows, width):
    """The device is the limit, so the same fix saves nothing."""
    return training(fixed, rows, width)


@twin("pytorch", "launch-bound", (600, 32, 256), (600, 512, 1024), (600, 1024, 2048))
def autocast(fixed, rows, width):
    in_half = torch_on_gpu().autocast("cuda", torch_on_gpu().bfloat16, cache_enabled=False)
    return training(fixed, rows, width, in_half)


@twin("pytorch", "launch-bound", (800, 8, 64), (800, 32, 256), (800, 256, 1024))
def compiled_model(fixed, rows, width):
    return training(fixed, rows, width, torch_on_gpu().compile)


def logging(fixed, host_ms, train):
    def step():
        work_on_host(host_ms)
        loss = train()
        if not fixed:
            float(loss)

    return step


@twin("pytorch", "read-back", (160, 2048, 2), (80, 4096, 5), (40, 8192, 10))
def logged_loss(fixed, rows, host_ms):
    """Reading each loss keeps the host from preparing a batch while the device works."""
    train, _, finish = descent(torch_on_gpu(), rows, 2048)
    return logging(fixed, host_ms, train), finish


@twin("pytorch", "read-back", (120, 3072, 2), (80, 4096, 4), (40, 8192, 10))
def data_parallel(fixed, rows, host_ms):
    """The same under DistributedDataParallel, with one rank."""
    torch = torch_on_gpu()
    join_group(torch)
    train, _, finish = descent(torch, rows, 2048, torch.nn.parallel.DistributedDataParallel)
    return logging(fixed, host_ms, train), finish


def loading(torch, rows, load):
    train, batch, finish = descent(torch, rows, 2048)

    def step():
        with torch.cuda.nvtx.range("load"):
            loaded = load()
        batch.copy_(loaded.cuda(non_blocking=True))
        train()

    return step, finish


@twin("pytorch", "device-idle", (160, 1536, 5), (100, 2048, 8), (45, 4096, 20))
def slow_loader(fixed, rows, load_ms):
    torch = torch_on_gpu()
    loaded = torch.ones(rows, 2048).pin_memory()
    return loading(torch, rows, lambda: time.sleep(0 if fixed else load_ms / 1000) or loaded)


@twin("pytorch", "device-idle", (120, 2048, 16), (80, 3072, 25), (40, 4096, 50))
def slow_workers(fixed, rows, load_ms):
    """A DataLoader's two processes are slow, and its thread pins what they bring."""
    torch = torch_on_gpu()

    def read(indices):
        time.sleep(0 if fixed else load_ms / 1000)
        return torch.ones(2048)

    data = torch.utils.data.DataLoader(range(999), collate_fn=read, num_workers=2, pin_memory=True)
    return loading(torch, rows, iter(data).__next__)


@twin("pytorch", "read-back", (180, 8192, 2048), (90, 4096, 4096), (45, 8192, 4096))
def inference(fixed, rows, width):
    """Each answer goes to pageable memory. The device is the limit, so keeping it saves little."""
    torch = torch_on_gpu()
    model, batch = perceptron(torch, width), torch.randn(rows, width, device="cuda")
    answers = [None]

    @torch.no_grad()
    def step():
        answer = model(batch).mean(1)[:32]
        answers[0] = answer if fixed else answer.cpu()

    return step, lambda: answers[0][0].item()


@twin("pytorch", "device-idle", (700, 2048, 1), (500, 2048, 2), (150, 4096, 6))
def slow_scheduler(fixed, width, host_ms):
    """As in vLLM, a token is 32 graphs and a wait for an event. Ten batch sizes have their own."""
    torch = torch_on_gpu()
    weight, done, graphs = torch.eye(width, device="cuda"), torch.cuda.Event(), {}
    state, token = torch.ones(80, width, device="cuda"), torch.zeros(1).pin_memory()
    for rows in range(8, 81, 8):
        piece = state[:rows]
        graphs[rows] = [as_graph(torch, lambda: piece.copy_(piece @ weight)) for _ in range(32)]

    def step():
        work_on_host(0 if fixed else host_ms)
        for replay in graphs[32]:
            replay()
        token.copy_(state[0, :1], non_blocking=True)
        done.record()
        done.synchronize()

    return step, token.item


def jax_descent(rows):
    jax = jax_on_gpu()
    batch, weights = jax.numpy.ones((rows, 2048)), [jax.numpy.eye(2048)] * 4

    def loss(weights, values):
        for weight in weights:
            values = jax.numpy.tanh(values @ weight)
        return (values**2).mean()

    @jax.jit
    def update(weights, batch):
        value, slopes = jax.value_and_grad(loss)(weights, batch)
        return value, [weight - slope / 100 for weight, slope in zip(weights, slopes)]

    def step():
        value, weights[:] = update(weights, batch)
        return value

    return step, lambda: float(weights[0][0, 0])


@twin("jax", "read-back", (60, 8192), (45, 12288), (30, 16384))
def jax_large_model(fixed, rows):
    """The device is the limit, so reading each loss costs little."""
    train, finish = jax_descent(rows)
    return logging(fixed, 0, train), finish


@twin("jax", "read-back", (150, 2048, 3), (80, 4096, 5), (40, 8192, 10))
def jax_logged_loss(fixed, rows, host_ms):
    train, finish = jax_descent(rows)
    return logging(fixed, host_ms, train), finish


# llama.py runs this one. The fix is to leave llama.cpp's graphs on.
LLAMA_SIZES = [(2000, 4, 256), (1000, 12, 512), (500, 24, 1024)]
TWINS["llama"] = Twin(None, "llama_cpp", "launch-bound", dict(zip(SIZES, LLAMA_SIZES)))
