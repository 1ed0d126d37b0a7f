from decoder.settings import DecoderSettings
from decoder.speech.choice import SpeechModel
from decoder.speech.engine import Engine
from decoder.store import ModelStore


def load_engine(settings: DecoderSettings, model: SpeechModel) -> Engine:
    """Each engine is imported only if it is used, which takes seconds."""
    folder = ModelStore(settings.cache_dir).folder(model.stored_as)
    given = model.name, folder, settings.decoder_threads
    match model.engine:
        case "vosk":
            from decoder.speech.kaldi import VoskEngine

            return VoskEngine(*given)
        case "faster-whisper":
            from decoder.speech.faster import FasterWhisperEngine

            return FasterWhisperEngine(*given)
        case runtime:
            from decoder.whisper.engine import WhisperEngine

            return WhisperEngine(*given, runtime)
