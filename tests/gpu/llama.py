"""Runs llama-bench on a made-up model whose weights are all zero."""

import json
import math
import os
import shutil
import struct
import subprocess
import tempfile

from workloads import require

ALIGNMENT, VOCABULARY, HEAD = 32, 1024, 64
UINT32, FLOAT32, STRING = 4, 6, 8


def text(value):
    return struct.pack("<Q", len(value)) + value.encode()


def setting(name, value):
    if isinstance(value, str):
        return text(name) + struct.pack("<I", STRING) + text(value)
    layout, kind = ("<II", UINT32) if isinstance(value, int) else ("<If", FLOAT32)
    return text(name) + struct.pack(layout, kind, value)


def write_model(file, layers, width):
    """A GGUF file. Vectors are in single precision, and matrices in half."""
    settings = {
        "general.architecture": "llama",
        "tokenizer.ggml.model": "no_vocab",
        "llama.vocab_size": VOCABULARY,
        "llama.context_length": 4096,
        "llama.block_count": layers,
        "llama.embedding_length": width,
        "llama.feed_forward_length": 4 * width,
        "llama.attention.head_count": width // HEAD,
        "llama.attention.layer_norm_rms_epsilon": 1e-5,
    }
    block = {f"attn_{part}": (width, width) for part in ("q", "k", "v", "output")}
    block.update(attn_norm=(width,), ffn_norm=(width,), ffn_down=(4 * width, width))
    block.update(ffn_gate=(width, 4 * width), ffn_up=(width, 4 * width))
    shapes = {f"blk.{layer}.{name}": block[name] for layer in range(layers) for name in block}
    shapes.update(token_embd=(width, VOCABULARY), output=(width, VOCABULARY), output_norm=(width,))

    file.write(b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(settings)))
    file.write(b"".join(setting(*each) for each in settings.items()))
    offset = 0
    for name, shape in shapes.items():
        is_half = len(shape) > 1
        file.write(text(f"{name}.weight"))
        file.write(struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, is_half, offset))
        offset += math.prod(shape) * (2 if is_half else 4)
    file.truncate(file.tell() + -file.tell() % ALIGNMENT + offset)


def decode(fixed, tokens, layers, width):
    """The loop's time in ns, as llama-bench measured it."""
    require(shutil.which("llama-bench"), "llama-bench is not on the PATH")
    environment = {**os.environ, **({} if fixed else {"GGML_CUDA_DISABLE_GRAPHS": "1"})}
    with tempfile.NamedTemporaryFile(suffix=".gguf") as model:
        write_model(model, layers, width)
        words = ["llama-bench", "-m", model.name, "-p", "0", "-n", str(tokens), "-r", "1"]
        output = subprocess.check_output([*words, "-t", "1", "-o", "json"], env=environment)
    (result,) = json.loads(output)
    require("CUDA" in result["backends"], "llama.cpp was built without CUDA")
    assert result["gpu_info"], "llama.cpp found no GPU"
    return result["avg_ns"]
