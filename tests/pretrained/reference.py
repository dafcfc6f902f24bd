"""What `tokenizers` and `transformers` make of a model, for agreement.cpp to compare with.

python reference.py expect CASES MODEL...    writes a case for each, downloading it if need be
python reference.py reload CASES             checks the folders that agreement.cpp then saved
"""

import json
import sys
import unicodedata
from pathlib import Path

import torch
import transformers
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from transformers import AutoConfig, AutoTokenizer

TEXTS = [
    "The quick fox doesn't swim; she'd rather row, at 7:30 p.m.!",
    "",
    "  two  spaces,\ta tab\r\nand lines\n\n ",
    "Crème brûlée, cre\u0300me bru\u0302le\u0301e, Vie\u0323\u0302t Nam, İstanbul, STRAẞE",
    "ΟΔΟΣ και Δρόμος, Привет, мир! مرحبا بالعالم שָׁלוֹם",
    "東京タワーは高い。한국어 문장 नमस्ते दुनिया สวัสดีครับ",
    "👩‍👩‍👧 🇫🇷 ❤️ a😀b ☃",
    "ﬁne ＡＢＣ ½ x² ™ … “quoted” ‘it’s’ — a\u00a0b\u3000c",
    "soft\u00adhyphen \u200b \ufffd \x00 \x7f \ue000 \u2581mark",
    "a [MASK] b <mask> c[SEP]d</s>e [UNK]<unk> f<pad>g [PAD]",
    "https://example.com/a_b?c=1&d=2 $5+€3 " + "long" * 30,
]
WORDS = [
    ["I", "do", "n't", "know", "Zoë", "."],
    ["", "a", " ", "\u00ad", "New York", " lead", "trail ", "東京", "😀", "<mask>", ""],
    [],
    *(text.split(" ") for text in TEXTS[3:8]),
]
PAIRS = [(0, 3, 0), (1, 1, 0), (0, 4, 20), (4, 0, 21), (0, 0, 21), (0, 0, 20), (1, 0, 9), (0, 1, 9)]
HEADS = {"Token": "pieces", "Sequence": "texts"}


def every_character():
    codes = (
        chr(code)
        for code in range(0x110000)
        if unicodedata.category(chr(code)) not in ("Cs", "Cn", "Co")
    )
    words = [f"a{code}b" for code in codes]
    return [words[i : i + 1000] for i in range(0, len(words), 1000)]


def library_tokenizer(folder, **options):
    """The library's own reading of tokenizer.json, which transformers may rebuild."""
    if (folder / "tokenizer.json").exists():
        file = json.loads((folder / "tokenizer.json").read_text(encoding="utf-8"))
        if options and (file["pre_tokenizer"] or {}).get("type") == "ByteLevel":
            file["pre_tokenizer"].update(options)
        tokenizer = Tokenizer.from_str(json.dumps(file))
    else:
        tokenizer = AutoTokenizer.from_pretrained(folder, **options).backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def encodings(folder, thorough):
    def case(given, encoding, most=0):
        words = [-1 if word is None else word for word in encoding.word_ids]
        return {
            **given,
            "most": most,
            "ids": encoding.ids,
            "types": encoding.type_ids,
            "words": words,
        }

    plain, spaced = library_tokenizer(folder), library_tokenizer(folder, add_prefix_space=True)
    cases = [case({"text": text}, plain.encode(text)) for text in TEXTS]
    for first, second, most in PAIRS:
        plain.enable_truncation(most) if most else plain.no_truncation()
        pair = [TEXTS[first], TEXTS[second]]
        cases.append(case({"pair": pair}, plain.encode(*pair), most))
    for words in WORDS + (every_character() if thorough else []):
        cases.append(case({"split": words}, spaced.encode(words, is_pretokenized=True)))
    return cases


def outputs(folder, inputs, whole=False):
    """The head, if the folder has one, and each input's scores, or else its hidden states."""
    name = (AutoConfig.from_pretrained(folder).architectures or [""])[0]
    kind = next((kind for kind in HEADS if name.endswith(f"For{kind}Classification")), None)
    auto = getattr(transformers, f"AutoModelFor{kind}Classification" if kind else "AutoModel")
    model, report = auto.from_pretrained(folder, dtype=torch.float32, output_loading_info=True)
    missing = [key for key in report["missing_keys"] if not key.startswith("pooler.")]
    assert not missing and not (whole and report["unexpected_keys"]), report
    results = []
    with torch.inference_mode():
        for case in inputs:
            types = {"token_type_ids": torch.tensor([case["types"]])}
            y = model(torch.tensor([case["ids"]]), **({} if "Distil" in name else types))[0]
            results.append(y.reshape(-1, y.shape[-1]))
    return HEADS.get(kind, "none"), torch.cat(results)


def inputs_of(cases):
    return [case for case in cases[: len(TEXTS) + 3] if len(case["ids"]) <= 100]


def expect(case, folder, model, thorough=False):
    """`model` is what the test is to open."""
    cases = encodings(folder, thorough)
    head, y = outputs(folder, inputs_of(cases))
    record = {"model": model, "head": head, "encodings": cases, "inputs": inputs_of(cases)}
    case.with_suffix(".json").write_text(json.dumps(record, separators=(",", ":")) + "\n")
    save_file({"y": y}, case.with_suffix(".safetensors"))


def reload(case):
    record, saved = json.loads(case.read_text()), case.with_suffix(".saved")
    head, y = outputs(saved, record["inputs"], whole=True)
    assert head == record["head"]
    torch.testing.assert_close(y, load_file(case.with_suffix(".safetensors"))["y"])
    assert encodings(saved, False) == record["encodings"][: len(TEXTS + PAIRS + WORDS)]
    assert AutoTokenizer.from_pretrained(saved)(TEXTS[0]).input_ids == record["inputs"][0]["ids"]
    print(f"transformers loads what was saved of {record['model']}")


if __name__ == "__main__":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    command, cases, *models = sys.argv[1:]
    for model in models:
        files = ["*.json", "*.txt", "model.safetensors"]
        folder = model if Path(model).is_dir() else snapshot_download(model, allow_patterns=files)
        expect(Path(cases, Path(model).name.replace(".", "-")), Path(folder), model, thorough=True)
    if command == "reload":
        found = sorted(Path(cases).glob("*.json"))
        assert found
        for case in found:
            reload(case)
