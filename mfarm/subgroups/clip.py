"""A model that embeds images and texts in one space, such as CLIP or SigLIP."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray

from mfarm.backends.local.hub import Checkpoint, explained_errors, pinned_commit
from mfarm.backends.transformers.weights import choose_device, load_whole, quiet_loading
from mfarm.core.errors import InputError, MfarmError

Vectors = NDArray[np.float32]
_LIBRARY: Any = transformers
_TEXTS_AT_ONCE = 64


class Clip:
    def __init__(self, name: str, *, revision: str | None, device: str) -> None:
        folder = Path(name).expanduser()
        spec = Checkpoint(model=str(folder.resolve()) if folder.is_dir() else name, revision=revision)
        self._device = choose_device(device)
        with explained_errors(spec), quiet_loading():
            self.revision = pinned_commit(spec)
            options = {"revision": self.revision, "trust_remote_code": False}
            config = _LIBRARY.AutoConfig.from_pretrained(spec.model, **options)
            kind = _LIBRARY.MODEL_MAPPING.get(type(config), None)
            if not all(hasattr(kind, method) for method in ("get_image_features", "get_text_features")):
                raise _not_clip(name, config)
            model = load_whole(kind, spec.model, revision=self.revision, dtype=torch.float32)
            processor = _LIBRARY.AutoProcessor.from_pretrained(spec.model, **options)
        if not hasattr(model, "logit_scale"):
            raise _not_clip(name, config)
        self._model, self._processor = model.to(self._device), processor
        self.scale = float(model.logit_scale.detach().exp())
        self.max_tokens = int(
            min(config.text_config.max_position_embeddings, processor.tokenizer.model_max_length)
        )

    def digest(self) -> str:
        """Changes with any weight or setting that shapes an image's vector, whatever the model is called."""
        settings = self._model.config.to_json_string() + self._processor.image_processor.to_json_string()
        digest = hashlib.sha256(settings.encode())
        for weights in self._model.state_dict().values():
            digest.update(weights.cpu().contiguous().numpy())
        return digest.hexdigest()

    def embed_images(self, images: Sequence[Any]) -> Vectors:
        return self._embed(
            self._model.get_image_features, self._processor(images=images, return_tensors="pt")
        )

    def embed_texts(self, texts: Sequence[str]) -> tuple[Vectors, NDArray[np.bool_]]:
        """The vectors, and which texts were too long to be read whole."""
        if not texts:
            return np.empty((0, 0), dtype=np.float32), np.empty(0, dtype=bool)
        vectors = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            # SigLIP reads the last position, and was trained with padding to the full length.
            inputs = self._processor(
                text=list(texts[start : start + _TEXTS_AT_ONCE]),
                padding="max_length",
                max_length=self.max_tokens,
                truncation=True,
                return_tensors="pt",
            )
            vectors.append(self._embed(self._model.get_text_features, inputs))
        tokens = self._processor.tokenizer(list(texts), verbose=False)["input_ids"]
        return np.concatenate(vectors), np.array(
            [len(text_tokens) > self.max_tokens for text_tokens in tokens]
        )

    def _embed(self, features: Any, inputs: Any) -> Vectors:
        try:
            with torch.inference_mode():
                found = features(**inputs.to(self._device))
        except torch.OutOfMemoryError:
            raise MfarmError("The device ran out of memory. Lower --batch-size.") from None
        vectors = torch.nn.functional.normalize(getattr(found, "pooler_output", found), dim=-1)
        if not vectors.isfinite().all():
            raise MfarmError(
                "The model gave embeddings that are not numbers. Check that its weights are whole."
            )
        return vectors.cpu().numpy()


def _not_clip(name: str, config: Any) -> InputError:
    return InputError(
        f"{name} is a {config.model_type} model, which does not embed both images and texts. Choose a CLIP or SigLIP "
        "model in the transformers format."
    )
