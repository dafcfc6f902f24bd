"""bench/encoder_step.cpp in PyTorch alone, with each batch padded.

python encoder_step.py DEVICE STEPS PASSES
"""

import json
import sys
import time

import torch
from torch import Tensor, nn

BATCH, VOCABULARY, TAGS, WIDTH = 32, 30522, 17, 384
IGNORED = -100  # cross_entropy's default


class Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.pieces, self.positions = nn.Embedding(VOCABULARY, WIDTH), nn.Embedding(512, WIDTH)
        self.finish = nn.Sequential(nn.LayerNorm(WIDTH), nn.Dropout(0.1))
        block = nn.TransformerEncoderLayer(WIDTH, 12, 1536, 0.1, "gelu", batch_first=True)
        block.dropout.p = 0  # BERT has none after the activation
        self.blocks = nn.TransformerEncoder(block, 6)
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(WIDTH, TAGS))

    def forward(self, ids: Tensor, padding: Tensor) -> Tensor:
        x = self.finish(self.pieces(ids) + self.positions.weight[: ids.shape[1]])
        return self.head(self.blocks(x, src_key_padding_mask=padding, is_causal=False))


def make_batch(step: int, device: str) -> tuple[Tensor, Tensor, Tensor]:
    sentences = torch.arange(step * BATCH, (step + 1) * BATCH, device=device)[:, None]
    lengths = 4 + sentences * 37 % 33
    places = torch.arange(int(lengths.max()), device=device)
    ids, padding = (sentences * 131 + places * 7919) % VOCABULARY, places >= lengths
    return ids, padding, (ids % TAGS).masked_fill(padding, IGNORED).flatten()


def main(device: str, steps: int, passes: int) -> None:
    torch.manual_seed(0)
    batches = [make_batch(step, device) for step in range(steps)]
    pieces = sum(int((~padding).sum()) for _, padding, _ in batches)
    model = Encoder().to(device)
    adam = torch.optim.AdamW(model.parameters(), 3e-5, weight_decay=0.01, fused=True)
    for done in range(passes + 1):
        start = time.perf_counter()
        for ids, padding, tags in batches:
            loss = nn.functional.cross_entropy(model(ids, padding).flatten(0, 1), tags)
            loss.backward()
            adam.step()
            adam.zero_grad()
        last = loss.item()  # which waits for the device
        if done > 0:
            seconds = time.perf_counter() - start
            print(json.dumps({"seconds": seconds, "words": pieces, "loss": last}), flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
