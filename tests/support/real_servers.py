"""SmolLM2 behind real servers on loopback: llama-server, vLLM and `transformers serve`."""

import http.client
import json
import os
import socket
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
HOST = "127.0.0.1"
CONTEXT = 1024


def model_folder():
    from huggingface_hub import hf_hub_download

    names = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
    return [Path(hf_hub_download(MODEL, name)) for name in names][-1].parent


def write_gguf(folder, path):
    """SmolLM2 in float32. conda-forge's llama.cpp comes without a converter."""
    import gguf
    from safetensors.torch import load_file

    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    writer = gguf.GGUFWriter(path, "llama")
    _add_shape(writer, config)
    _add_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in load_file(folder / "model.safetensors").items():
        weights = tensor.float().numpy()
        if heads := rotated.get(name.split(".")[-2]):
            # transformers rotates the two halves of a head against each other; llama.cpp, neighbours.
            weights = weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def _add_shape(writer, config):
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer, folder, config):
    from gguf import TokenType

    tokenizer = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
    settings = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
    vocabulary, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    control = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([TokenType.CONTROL if token in control else TokenType.NORMAL for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(settings["chat_template"])


@contextmanager
def llama_server(program, folder, *options):
    weights = write_gguf(model_folder(), folder / "smollm2.gguf")
    command = [program, "--model", weights, "--alias", MODEL, "--offline"]
    command += ["--ctx-size", CONTEXT, "--parallel", 1, "--threads", 1]  # more crawl beside other tests
    command += options  # last, so that they win
    try:
        with serving(command, log=folder / "server.log") as url:
            yield url
    finally:
        weights.unlink()  # 540 MB, and pytest keeps its last folders


def vllm_server(python, folder):
    command = [python, "-m", "vllm.entrypoints.openai.api_server", "--model", MODEL, "--dtype", "float32"]
    command += ["--enforce-eager", "--max-model-len", CONTEXT, "--distributed-executor-backend", "uni"]
    return serving(command, log=folder / "server.log", VLLM_HOST_IP=HOST, GLOO_SOCKET_IFNAME="lo")


def transformers_server(python, folder):
    command = [python, "-m", "transformers.cli.transformers", "serve", MODEL, "--dtype", "float32"]
    return serving(command, log=folder / "server.log", HF_HUB_DISABLE_UPDATE_CHECK="1")


@contextmanager
def serving(command, *, log, **variables):
    """Yields the base URL once the server is healthy, and ends it with its children afterwards."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    command = [*map(str, command), "--host", HOST, "--port", str(port)]
    environment = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1", "VLLM_NO_USAGE_STATS": "1"} | variables
    environment["OMP_WAIT_POLICY"] = "passive"  # threads that spin take minutes on a busy machine
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT, env=environment)
    try:
        deadline = time.monotonic() + 600
        while not _healthy(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()[-4000:]
            time.sleep(0.2)
        yield f"http://{HOST}:{port}/v1"
    finally:
        _end(process)


def _healthy(port):
    with closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection, suppress(OSError):
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False


def _end(process):
    if process.poll() is None:
        for child in psutil.Process(process.pid).children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        process.kill()
    process.wait()
