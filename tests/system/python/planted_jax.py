"""A JAX training loop with the mistake that the argument names."""

import sys
import time

import jax

jax._src.hardware_utils.has_visible_nvidia_gpu = lambda: True  # the simulated GPU is not in /dev
mistake = sys.argv[1]


def loss_of(weights, values):
    for weight in weights:
        values = jax.numpy.tanh(values @ weight)
    return (values**2).mean()


@jax.jit
def update(weights, batch):
    value, slopes = jax.value_and_grad(loss_of)(weights, batch)
    return value, [weight - slope / 100 for weight, slope in zip(weights, slopes)]


if mistake == "leak":
    history, scale, small = [], jax.jit(lambda values: values * 2), jax.numpy.ones((512, 512))
    for step in range(900):
        history.append(scale(small).block_until_ready())  # line: leak
    sys.exit()
batch, weights = jax.numpy.ones((4096, 2048)), [jax.numpy.eye(2048)] * 4
for step in range(80):
    time.sleep(0.02 if mistake == "loader" else 0.005)  # line: loader
    loss, weights = update(weights, batch)  # line: update
    if mistake == "read-back":
        logged = float(loss)  # line: read-back
loss.block_until_ready()
