"""`bouncer judge eval` against llama.cpp serving a tiny model. Opt-in: see docs/auto-mode.md.

    python -m tools.judge_real_model FOLDER [EVAL OPTIONS]

It needs `llama-server` on PATH, and gguf, huggingface_hub and numpy. FOLDER keeps the model.
"""

import json
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import gguf
import httpx
import numpy as np
from huggingface_hub import snapshot_download

from tests.support.waiting import until
from tests.support.world import BOUNCER, PATH

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONFIG = """
[auto]
models = ["local/smollm2-135m"]
[providers.local]
api = "openai"
base_url = "http://127.0.0.1:{port}/v1"
context_tokens = 4096
"""


def tensors(path):
    """From bfloat16 safetensors, which numpy has no type for."""
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    for name, entry in json.loads(data[8:start]).items():
        if name != "__metadata__":
            assert entry["dtype"] == "BF16"
            first, last = entry["data_offsets"]
            halves = np.frombuffer(data[start + first : start + last], np.uint16)
            yield name, (halves.astype(np.uint32) << 16).view(np.float32).reshape(entry["shape"])


def convert(source, target):
    """The model is published only as safetensors, and llama.cpp's package has no converter."""
    config = json.loads((source / "config.json").read_text())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

    vocabulary = gguf.BpeVocab(source)
    special = json.loads((source / "tokenizer.json").read_text())["added_tokens"]
    controls = {token["id"] for token in special}
    tokens = sorted(vocabulary.vocab, key=vocabulary.vocab.get)
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [kinds.CONTROL if index in controls else kinds.NORMAL for index in range(len(tokens))]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, values in tensors(source / "model.safetensors"):
        if count := heads.get(name.split(".")[-2]):  # llama.cpp interleaves the rotary halves
            values = values.reshape(count, 2, -1, values.shape[1]).swapaxes(1, 2)
            values = values.reshape(-1, values.shape[-1])
        kind = gguf.GGMLQuantizationType["Q8_0" if values.ndim == 2 else "F32"]
        renamed = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(renamed, gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def is_ready(port):
    with suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success


def main(folder, *options):
    weights = Path(folder) / "smollm2-135m-q8.gguf"
    if not weights.exists():
        wanted = ["*.json", "merges.txt", "model.safetensors"]
        source = Path(snapshot_download(MODEL, local_dir=folder, allow_patterns=wanted))
        convert(source, source / "unfinished.gguf")
        (source / "unfinished.gguf").rename(weights)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = [
        "llama-server",
        "-m",
        weights,
        "--port",
        str(port),
        "-t",
        "1",
        "-np",
        "1",
        "-c",
        "4096",
    ]
    with tempfile.TemporaryDirectory() as home, open(weights.with_suffix(".log"), "w") as log:
        Path(home, "config.toml").write_text(CONFIG.format(port=port))
        env = {"HOME": home, "BOUNCER_HOME": home, "PATH": PATH}
        with subprocess.Popen([*serve, "--cache-ram", "0"], env=env, stderr=log) as server:
            try:
                until(lambda: is_ready(port), seconds=120)
                return subprocess.run([BOUNCER, "judge", "eval", *options], env=env).returncode
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
