"""Makes the folders in tiny/: random weights, and tokenizers learnt from the tagger's sample.

python tests/pretrained/make_tiny.py      needs transformers, PyTorch and sentencepiece
"""

import io
import json
import shutil
import tempfile
from pathlib import Path

import sentencepiece
import torch
import transformers as hf
from reference import TEXTS, expect
from safetensors.torch import load_file, save_file
from sentencepiece import sentencepiece_model_pb2
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors
from tokenizers.implementations import BertWordPieceTokenizer, ByteLevelBPETokenizer

TINY = Path("tests/pretrained/tiny")
LINES = Path("examples/tagger/sample/train.conllu").read_text(encoding="utf-8").split("\n")
CORPUS = [line.split("\t")[1] for line in LINES if "\t" in line] + TEXTS[:5] * 3
SPECIALS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
SIZES = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "intermediate_size": 48,
}
# Some of NFKC, with two rules for one grapheme, of which `tokenizers` takes the shorter.
RULES = [
    "FB01\t66 69",
    "FF21\t41",
    "A0\t20",
    "9\t20",
    "65 323\t1EB9",
    "65 323 302\t1EC7",
    "65 300\tE8",
]


def word_pieces(folder, lowercase, old_files):
    tokenizer = BertWordPieceTokenizer(lowercase=lowercase)
    tokenizer.train_from_iterator(CORPUS, vocab_size=400, show_progress=False)
    tokenizer = BertWordPieceTokenizer(tokenizer.get_vocab(), lowercase=lowercase)  # adds [CLS]
    tokenizer.save_model(str(folder)) if old_files else tokenizer.save(
        str(folder / "tokenizer.json"), False
    )
    (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": lowercase}))


def byte_pairs(folder):
    tokenizer = ByteLevelBPETokenizer(add_prefix_space=True)
    tokenizer.train_from_iterator(CORPUS, 400, show_progress=False, special_tokens=SPECIALS)
    tokenizer.save_model(str(folder))
    mask = {"content": "<mask>", "lstrip": True, "normalized": False, "special": True}
    (folder / "tokenizer_config.json").write_text(json.dumps({"added_tokens_decoder": {"4": mask}}))


def unigrams(folder):
    stream, proto = io.BytesIO(), sentencepiece_model_pb2.ModelProto()
    with tempfile.NamedTemporaryFile("w") as rules:
        print(*RULES, sep="\n", file=rules, flush=True)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(CORPUS),
            model_writer=stream,
            vocab_size=390,
            normalization_rule_tsv=rules.name,
            minloglevel=2,
        )
    proto.ParseFromString(stream.getvalue())
    pieces = [(piece.piece, round(piece.score, 3)) for piece in proto.pieces[3:]]
    tokenizer = Tokenizer(models.Unigram([(name, 0.0) for name in SPECIALS] + pieces, 3))
    tokenizer.normalizer = normalizers.Sequence(
        [
            normalizers.Precompiled(proto.normalizer_spec.precompiled_charsmap),
            normalizers.Strip(left=False),
            normalizers.Replace(Regex(" {2,}"), "▁"),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> </s> $B </s>", [("<s>", 0), ("</s>", 2)]
    )
    tokenizer.add_special_tokens(SPECIALS)
    tokenizer.add_tokens(["fine", "the quick"])
    tokenizer.save(str(folder / "tokenizer.json"), False)


def make(name, tokenize, model_class, dtype=torch.float16, old_names=False, **settings):
    folder = TINY / name
    folder.mkdir(parents=True)
    tokenize(folder)
    config = model_class.config_class(vocab_size=400, max_position_embeddings=104, **settings)
    model = model_class(config)
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    model.to(dtype).save_pretrained(folder)
    if old_names:
        path = folder / "model.safetensors"
        weights = load_file(path).items()
        renamed = {
            k.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): v
            for k, v in weights
        }
        save_file(renamed, path, {"format": "pt"})
    expect(folder, folder, str(folder))


if __name__ == "__main__":
    torch.manual_seed(0)
    shutil.rmtree(TINY, ignore_errors=True)
    entities = dict(enumerate(["O", "B-PER", "I-PER"]))
    moods = dict(enumerate(["sad", "glad", "calm"]))

    def cased(folder):
        word_pieces(folder, False, True)

    def uncased(folder):
        word_pieces(folder, True, False)

    make("bert", cased, hf.BertForTokenClassification, old_names=True, id2label=entities, **SIZES)
    make(
        "bert-texts",
        uncased,
        hf.BertForSequenceClassification,
        id2label=moods,
        hidden_act="relu",
        **SIZES,
    )
    make(
        "distilbert",
        uncased,
        hf.DistilBertForSequenceClassification,
        torch.bfloat16,
        id2label=moods,
        dim=32,
        n_layers=2,
        n_heads=2,
        hidden_dim=40,
        activation="silu",
    )
    make(
        "roberta",
        byte_pairs,
        hf.RobertaForSequenceClassification,
        id2label=moods,
        type_vocab_size=1,
        layer_norm_eps=1e-2,
        hidden_act="gelu_new",
        **SIZES,
    )
    make("xlm-roberta", unigrams, hf.XLMRobertaModel, type_vocab_size=1, **SIZES)
