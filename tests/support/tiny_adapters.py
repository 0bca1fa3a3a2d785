"""Random LoRA adapters that move a tiny model's answers."""

from pathlib import Path


def save_adapter(folder, model, *, seed=0, **config) -> Path:
    import torch
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM

    settings = {"r": 4, "lora_alpha": 8, "target_modules": ["q_proj", "v_proj", "down_proj"]} | config
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        base = AutoModelForCausalLM.from_pretrained(model)
        adapted = get_peft_model(base, LoraConfig(task_type="CAUSAL_LM", **settings))
        for name, weights in adapted.named_parameters():
            if "lora_B" in name or "lora_embedding_A" in name:
                torch.nn.init.normal_(weights, std=0.2)
    adapted.save_pretrained(folder, save_embedding_layers=False)
    return Path(folder)
