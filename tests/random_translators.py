"""Tiny checkpoints with random weights, in the two architectures of the text models."""

import io
import json

import sentencepiece
import torch
import transformers

TEXTS = ["El gobierno anunció un hospital nuevo.", "Los niños van a la escuela.", "Buenos días."]
SIZES = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
    "init_std": 0.5,
    "scale_embedding": True,
}


def _pieces(folder):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS), model_writer=model, vocab_size=32, minloglevel=2
    )
    folder.mkdir()
    (folder / "pieces.spm").write_bytes(model.getvalue())
    processor = sentencepiece.SentencePieceProcessor(model_proto=model.getvalue())
    return [processor.id_to_piece(number) for number in range(3, len(processor))]


def _vocabulary(folder, tokens):
    (folder / "vocab.json").write_text(json.dumps({t: n for n, t in enumerate(tokens)}))
    return str(folder / "vocab.json")


def marian(folder):
    tokens, pieces = ["</s>", "<unk>", *_pieces(folder), "<pad>"], str(folder / "pieces.spm")
    tokenizer = transformers.MarianTokenizer(pieces, pieces, _vocabulary(folder, tokens))
    pad = len(tokens) - 1
    config = transformers.MarianConfig(
        vocab_size=len(tokens), pad_token_id=pad, decoder_start_token_id=pad, **SIZES
    )
    return _saved(folder, transformers.MarianMTModel, config, tokenizer)


def m2m100(folder):
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *_pieces(folder)]
    tokenizer = transformers.M2M100Tokenizer(
        _vocabulary(folder, tokens), str(folder / "pieces.spm")
    )
    size = len(tokens) + len(tokenizer.lang_code_to_id) + tokenizer.num_madeup_words
    config = transformers.M2M100Config(vocab_size=size, **SIZES)
    return _saved(folder, transformers.M2M100ForConditionalGeneration, config, tokenizer)


def _saved(folder, architecture, config, tokenizer):
    torch.manual_seed(0)
    model = architecture(config).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model, tokenizer
