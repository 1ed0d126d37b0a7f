import json
from pathlib import Path

from ctranslate2.converters import TransformersConverter
from transformers import AutoTokenizer


def convert(checkpoint: Path, target: Path, quantization: str = "int8") -> None:
    TransformersConverter(str(checkpoint)).convert(
        str(target / "weights"), quantization=quantization
    )
    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    tokenizer.save_pretrained(target)
    # Listed here so that choosing a model for a language doesn't mean loading it.
    languages = list(getattr(tokenizer, "lang_code_to_token", []))
    (target / "languages.json").write_text(json.dumps(languages))
