"""Synthesises the clips in this folder, each starting with its first word.

They are committed, so that every machine tests the same sound. This needs espeak-ng and ffmpeg on
PATH, and `pip install piper-tts`.
The English voice is Piper's ljspeech, trained on the public-domain LJ Speech recordings.
"""

import subprocess
import tempfile
import wave
from pathlib import Path

from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
ENGLISH = {
    "harbour": "Seven ships arrived at the harbor before the storm, carrying wheat and timber.",
    "library": "Yesterday the library bought forty new books about the history of music.",
    "price": "In 2016 a ticket to the mountains cost 35 dollars.",
    "again": "Please hold the line.",
    "elephant": "Finally a purple elephant walked across the bridge.",
}
OTHERS = {
    "es-hospital": ("es", "El gobierno anunció la construcción de un hospital nuevo."),
    "es-water": ("es", "Los agricultores necesitan más agua para el verano."),
    "es-coffee": ("es", "El precio del café es muy alto este año."),
    "es-school": ("es", "Los niños van a la escuela todos los días por la mañana."),
}


def save(source, name):
    trim = "silenceremove=start_periods=1:start_threshold=-40dB"
    target = Path(__file__).with_name(f"{name}.opus")
    options = ["-af", trim, "-ar", "16000", "-b:a", "24k", "-bitexact"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", source, *options, target], check=True)


if __name__ == "__main__":
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    with tempfile.NamedTemporaryFile(suffix=".wav") as scratch:
        for name, text in ENGLISH.items():
            with wave.open(scratch.name, "wb") as file:
                voice.synthesize_wav(text, file, SynthesisConfig(noise_scale=0, noise_w_scale=0))
            save(scratch.name, f"en-{name}")
        for name, (language, text) in OTHERS.items():
            command = ["espeak-ng", "-v", language, "-s", "140", "-w", scratch.name, text]
            subprocess.run(command, check=True)
            save(scratch.name, name)
