"""Checks that the tagger's JSON Lines, on stdin, have the tags that transformers gives.

python same_tags.py MODEL
"""

import json
import sys

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
model = AutoModelForTokenClassification.from_pretrained(sys.argv[1])
sentences = sorted(map(json.loads, sys.stdin), key=lambda s: sum(map(len, s["words"])))
words = same = 0
for start in range(0, len(sentences), 16):
    batch = sentences[start : start + 16]
    pieces = tokenizer(
        [s["words"] for s in batch], is_split_into_words=True, padding=True, return_tensors="pt"
    )
    with torch.inference_mode():
        best = model(**pieces).logits.argmax(-1).tolist()
    for i, sentence in enumerate(batch):
        for word, tag in enumerate(sentence["tags"]):
            words += 1
            same += tag == model.config.id2label[best[i][pieces.word_ids(i).index(word)]]
print(f"{same} of {words} tags are those of transformers")
sys.exit(not 0 < same == words)
