"""What the runtime needs to know about a converted checkpoint."""

from pathlib import Path

from pydantic import BaseModel

WINDOW_FRAMES = 1500
HEAD_SIZE = 64


class WhisperSpec(BaseModel):
    width: int
    heads: int
    encoder_layers: int
    decoder_layers: int
    max_tokens: int
    alignment_heads: list[tuple[int, int]]
    suppressed_tokens: list[int]
    languages: dict[str, int]
    end_token: int
    start_token: int
    previous_token: int
    transcribe_token: int
    translate_token: int
    no_timestamps_token: int

    @property
    def no_speech_token(self) -> int:
        return self.no_timestamps_token - 1

    @property
    def can_translate(self) -> bool:
        """The pruned decoders (turbo, distil) were trained without translation."""
        return self.decoder_layers == self.encoder_layers

    @classmethod
    def read(cls, folder: Path) -> "WhisperSpec":
        return cls.model_validate_json((folder / "spec.json").read_bytes())

    def write(self, folder: Path) -> None:
        (folder / "spec.json").write_text(self.model_dump_json())
