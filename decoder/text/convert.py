import json
from pathlib import Path
from typing import Any

from ctranslate2.converters import TransformersConverter
from transformers import AutoTokenizer


def _language_tokens(tokenizer: Any) -> dict[str, str]:
    return dict(getattr(tokenizer, "lang_code_to_token", {}))


class _Converter(TransformersConverter):  # type: ignore[misc]
    def load_tokenizer(self, *arguments: Any, **options: Any) -> Any:
        """M2M-100's tokenizer can leave its language tokens out of the vocabulary."""
        tokenizer = super().load_tokenizer(*arguments, **options)
        tokenizer.add_tokens(list(_language_tokens(tokenizer).values()), special_tokens=True)
        return tokenizer


def convert(checkpoint: Path, target: Path, quantization: str = "int8") -> None:
    _Converter(str(checkpoint)).convert(str(target / "weights"), quantization=quantization)
    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    tokenizer.save_pretrained(target)
    # Listed here so that choosing a model for a language doesn't mean loading it.
    (target / "languages.json").write_text(json.dumps(list(_language_tokens(tokenizer))))
