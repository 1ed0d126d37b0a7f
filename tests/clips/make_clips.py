"""Synthesises the clips in this folder, each starting with its first word.

They are committed, so that every machine tests the same sound. This needs espeak-ng and ffmpeg on
PATH, and `pip install piper-tts`.
The English voice is Piper's ljspeech, trained on the public-domain LJ Speech recordings;
its john and cori are trained on public-domain LibriVox recordings.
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
# Longer, for telling voices apart.
JOHN, CORI = (
    "en/en_US/john/medium/en_US-john-medium.onnx",
    "en/en_GB/cori/high/en_GB-cori-high.onnx",
)
SPEAKERS = {
    "john-budget": (
        JOHN,
        "Maria Gomez told the United Nations that the budget for new wells in Kenya is too small, "
        "and that the work will stop before the rains.",
    ),
    "john-train": (
        JOHN,
        "The night train leaves the station at ten, crosses two rivers, "
        "and reaches the coast early in the morning.",
    ),
    "john-garden": (
        JOHN,
        "My neighbor grows tomatoes and beans in his garden, "
        "and sells them at the market every Saturday.",
    ),
    "cori-budget": (
        CORI,
        "I have read the report twice, "
        "and I still cannot see where the rest of the budget has gone.",
    ),
    "cori-winter": (
        CORI,
        "Last winter the snow closed the mountain road for a month, "
        "and the village had to live on what it had stored.",
    ),
}
OTHERS = {
    "es-hospital": ("es", "El gobierno anunció la construcción de un hospital nuevo."),
    "es-water": ("es", "Los agricultores necesitan más agua para el verano."),
    "es-coffee": ("es", "El precio del café es muy alto este año."),
    "es-school": ("es", "Los niños van a la escuela todos los días por la mañana."),
    "ko-capital": ("ko", "대한민국의 수도는 서울입니다. 감사합니다."),
}


def save(source, name):
    trim = "silenceremove=start_periods=1:start_threshold=-40dB"
    target = Path(__file__).with_name(f"{name}.opus")
    options = ["-af", trim, "-ar", "16000", "-b:a", "24k", "-bitexact"]
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", source, *options, target], check=True)


def speak(model, text, target):
    hf_hub_download("rhasspy/piper-voices", f"{model}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", model))
    with wave.open(target, "wb") as file:
        voice.synthesize_wav(text, file, SynthesisConfig(noise_scale=0, noise_w_scale=0))


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile(suffix=".wav") as scratch:
        for name, spoken in (
            {f"en-{n}": (VOICE, t) for n, t in ENGLISH.items()} | SPEAKERS
        ).items():
            speak(*spoken, scratch.name)
            save(scratch.name, name)
        for name, (language, text) in OTHERS.items():
            command = ["espeak-ng", "-v", language, "-s", "140", "-w", scratch.name, text]
            subprocess.run(command, check=True)
            save(scratch.name, name)
