"""More loops and twins, written without a look at the findings, to test those on unseen programs.

Do not change a loop to suit a finding. Importing this adds the loops to those of twins.py.
"""

import itertools
import random
import time

from twins import twin
from workloads import jax_on_gpu, torch_on_gpu

WORDS, CLASSES = 8000, 100


def torch_by_default():
    """Few programs ask for deterministic algorithms, which launch other kernels."""
    torch = torch_on_gpu()
    torch.use_deterministic_algorithms(False)
    torch.backends.cuda.enable_cudnn_sdp(False)  # the simulated GPU has no attention of cuDNN
    return torch


def encoder(nn, width, depth):
    layer = nn.TransformerEncoderLayer(width, width // 64, 4 * width, batch_first=True)
    return nn.TransformerEncoder(layer, depth)


def wait_for(model):
    return lambda: next(model.parameters()).sum().item()


@twin("pytorch", "allocation-churn", (200, 16, 256, 2), (130, 32, 512, 4), (80, 32, 768, 6))
def emptied_cache(fixed, rows, width, depth):
    """A language model in mixed precision empties the allocator's cache after each step."""
    torch = torch_by_default()
    nn = torch.nn
    layers = nn.Embedding(WORDS, width), encoder(nn, width, depth), nn.Linear(width, WORDS)
    model = nn.Sequential(*layers).cuda()
    # Unless it is fused, the scaler skips steps by a value that no simulated kernel computes.
    optimizer = torch.optim.AdamW(model.parameters(), 3e-4, fused=True)
    scaler = torch.amp.GradScaler()
    texts = itertools.cycle(torch.randint(WORDS, (8, rows, 129)).pin_memory())

    def step():
        text = next(texts).to("cuda", non_blocking=True)
        with torch.autocast("cuda", torch.float16):
            scores = model(text[:, :-1])
            loss = nn.functional.cross_entropy(scores.flatten(0, 1), text[:, 1:].flatten())
        scaler.scale(loss).backward()
        scaler.unscale_(optimizer)
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        scaler.step(optimizer)
        scaler.update()
        optimizer.zero_grad()
        del scores, loss
        if not fixed:
            torch.cuda.empty_cache()

    return step, wait_for(model)


@twin("pytorch", "pageable-copy", (40, 32, 256), (25, 64, 384), (12, 128, 512))
def pageable_images(fixed, rows, width):
    """A vision transformer adds up two batches' gradients. The fix pins them and copies ahead."""
    torch = torch_by_default()
    nn = torch.nn
    layers = nn.Linear(3 * 32 * 32, width), encoder(nn, width, 2), nn.Linear(width, CLASSES)
    model = nn.Sequential(*layers).cuda()
    optimizer, side = torch.optim.AdamW(model.parameters()), torch.cuda.Stream()
    data = [(torch.rand(rows, 144, 3 * 32 * 32), torch.randint(CLASSES, (rows,))) for _ in range(2)]

    def on_demand():
        for batch in itertools.cycle(data):
            yield [part.to("cuda") for part in batch]

    def prefetched():
        ready = None
        for batch in itertools.cycle([[part.pin_memory() for part in batch] for batch in data]):
            torch.cuda.current_stream().wait_stream(side)
            with torch.cuda.stream(side):
                coming = [part.to("cuda", non_blocking=True) for part in batch]
            if ready:
                for part in ready:
                    part.record_stream(torch.cuda.current_stream())
                yield ready
            ready = coming

    batches = prefetched() if fixed else on_demand()

    def step():
        for patches, labels in itertools.islice(batches, 2):
            (nn.functional.cross_entropy(model(patches).mean(1), labels) / 2).backward()
        optimizer.step()
        optimizer.zero_grad()

    return step, wait_for(model)


@twin("pytorch", "small-copies", (330, 64), (125, 192), (50, 512))
def sample_by_sample(fixed, rows):
    """A recommender makes each sample's tensors on the device. The fix makes each batch's there."""
    torch = torch_by_default()
    nn, chance = torch.nn, random.Random(0)
    items = nn.Embedding(WORDS, 64)
    head = nn.Sequential(nn.Linear(64 + 13, 256), nn.ReLU(), nn.Dropout(0.1), nn.Linear(256, 1))
    model = nn.ModuleList([items, head]).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    data = [
        (chance.sample(range(WORDS), 20), [chance.random() for _ in range(13)], [float(row % 2)])
        for row in range(4096)
    ]

    def collate(values):
        if fixed:
            return torch.tensor(values, device="cuda")
        return torch.stack([torch.tensor(value, device="cuda") for value in values])

    def step():
        seen, features, clicked = map(collate, zip(*chance.sample(data, rows)))
        scores = head(torch.cat([items(seen).mean(1), features], 1))
        optimizer.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(scores, clicked).backward()
        optimizer.step()

    return step, wait_for(model)


@twin("pytorch", "sync-per-launch", (580, 16, 512, 4), (300, 16, 768, 6), (155, 16, 768, 12))
def timed_layers(fixed, rows, width, depth):
    """Texts grow from 32 to 64 tokens. Hooks that time each layer wait before and after it."""
    torch = torch_by_default()
    nn = torch.nn
    words, body = nn.Embedding(WORDS, width), encoder(nn, width, depth)
    head = nn.Linear(width, WORDS)
    model = nn.ModuleList([words, body, head]).cuda().eval()
    prompt, times = torch.randint(WORDS, (rows, 32), device="cuda"), []
    text = prompt

    def note_time(*_):
        if not fixed:
            torch.cuda.synchronize()
        times.append(time.perf_counter())

    for module in model.modules():
        if not list(module.children()) or isinstance(module, nn.MultiheadAttention):
            module.register_forward_pre_hook(note_time)
            module.register_forward_hook(note_time)

    @torch.inference_mode()
    def step():
        nonlocal text
        text = text if text.shape[1] < 64 else prompt
        mask = nn.Transformer.generate_square_subsequent_mask(text.shape[1], device="cuda")
        scores = head(body(words(text), mask, is_causal=True)[:, -1])
        text = torch.cat([text, scores.argmax(-1, keepdim=True)], 1)

    return step, lambda: text[0, -1].item()


@twin("jax", "read-back", (240, 512, 1024), (70, 2048, 1024), (40, 1024, 2048))
def jax_evaluation(fixed, rows, width):
    """Every tenth step, a recurrent network reads four test losses. That is too rare to matter."""
    jax = jax_on_gpu()
    jnp, tree_map = jax.numpy, jax.tree.map
    weights = {name: jnp.eye(width) for name in ("input", "state", "output")}
    speeds, series = tree_map(jnp.zeros_like, weights), jnp.ones((16, rows, width))
    numbers, history = itertools.count(), []

    @jax.jit
    def loss(weights, series):
        def cell(state, values):
            state = jnp.tanh(values @ weights["input"] + state @ weights["state"])
            return state, state @ weights["output"]

        _, guesses = jax.lax.scan(cell, jnp.zeros_like(series[0]), series[:-1])
        return ((guesses - series[1:]) ** 2).mean()

    @jax.jit
    def update(weights, speeds, series):
        slopes = jax.grad(loss)(weights, series)
        speeds = tree_map(lambda speed, slope: 0.9 * speed + slope, speeds, slopes)
        return tree_map(lambda weight, speed: weight - speed / 100, weights, speeds), speeds

    def step():
        nonlocal weights, speeds
        weights, speeds = update(weights, speeds, series)
        if next(numbers) % 10 == 0:
            for _ in range(4):
                value = loss(weights, series)
                history.append(value if fixed else float(value))

    return step, lambda: float(weights["state"][0, 0]) + float(history[-1])
