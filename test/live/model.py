"""Downloads the test model and converts it to GGUF, without needing PyTorch."""

import json
import zlib
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import safetensors
from huggingface_hub import snapshot_download

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"


def cached_gguf(cache: Path) -> Path:
    """Returns the converted model, making it if this converter has not yet done so."""
    converter = zlib.crc32(Path(__file__).read_bytes())
    path = cache / f"{Path(REPOSITORY).name}-{converter:08x}.gguf"
    if not path.exists():
        files = ["config.json", "tokenizer.json", "model.safetensors"]
        source = snapshot_download(REPOSITORY, allow_patterns=files, cache_dir=cache / "hub")
        partial = path.with_suffix(".partial")
        convert(Path(source), partial)
        partial.rename(path)
    return path


def convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    add_architecture(writer, config)
    add_tokenizer(writer, config, json.loads((source / "tokenizer.json").read_bytes()))
    add_weights(writer, config, (source / "model.safetensors").read_bytes())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def add_architecture(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_weights(writer: gguf.GGUFWriter, config: dict[str, Any], checkpoint: bytes) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in safetensors.deserialize(checkpoint):
        raw = np.frombuffer(tensor["data"], np.uint8)
        weights = gguf.dequantize(raw, gguf.GGMLQuantizationType[tensor["dtype"]])
        weights = weights.reshape(tensor["shape"])
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Transformers rotates a head's two halves; llama.cpp rotates neighbouring rows.
            halves = weights.reshape(-1, 2, head_size // 2, weights.shape[1])
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        # llama.cpp wants the norms, which are the only vectors, in full precision.
        dtype = np.float32 if weights.ndim == 1 else np.float16
        writer.add_tensor(names[name.removesuffix(".weight")] + ".weight", weights.astype(dtype))
