"""The reference taggers in PyTorch: as usually written, compiled, or padded in length buckets."""

import numpy as np
import torch
from thinc.api import NumpyOps
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import rnn

import workload as w

BUCKETS = 5
CELLS = {"bilstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}  # nn.RNN uses tanh
OPS = NumpyOps()


class Buckets:
    """Row indices that pad a ragged batch into groups of similar length, and bring it back."""

    def __init__(self, lengths: Tensor, count: int) -> None:
        starts = lengths.cumsum(0) - lengths
        self.masks: list[Tensor] = []
        self.rows: dict[bool, list[Tensor]] = {False: [], True: []}
        for group in lengths.argsort().chunk(count):
            start, length = starts[group, None], lengths[group, None]
            steps = torch.arange(int(length.max()))
            self.masks.append(steps < length)
            self.rows[False].append((start + steps) * self.masks[-1])
            self.rows[True].append((start + length - 1 - steps) * self.masks[-1])
        live = torch.cat([m.flatten() for m in self.masks]).nonzero()[:, 0]
        self.flat = {r: torch.cat([i.flatten() for i in rows]) for r, rows in self.rows.items()}
        self.back = {r: live[flat[live].argsort()] for r, flat in self.flat.items()}

    def pad(self, x: Tensor, reverse: bool = False) -> list[Tensor]:
        parts = x.index_select(0, self.flat[reverse]).split([m.numel() for m in self.masks])
        return [part.view(*mask.shape, -1) for part, mask in zip(parts, self.masks, strict=True)]

    def unpad(self, parts: list[Tensor], reverse: bool = False) -> Tensor:
        return torch.cat([p.flatten(0, 1) for p in parts]).index_select(0, self.back[reverse])


class Maxout(nn.Module):
    def __init__(self, n_in: int) -> None:
        super().__init__()
        self.linear, self.norm = nn.Linear(n_in, w.WIDTH * w.PIECES), nn.LayerNorm(w.WIDTH)

    def forward(self, x: Tensor) -> Tensor:
        best = self.linear(x).view(-1, w.PIECES, w.WIDTH).max(dim=1).values
        return F.dropout(self.norm(best), w.DROPOUT, self.training)


class Cnn(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Maxout(w.WIDTH * 3) for _ in range(w.DEPTH))

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        inside = torch.ones(len(x) + 1, 1)
        inside[lengths.cumsum(0)] = 0
        for block in self.blocks:
            edged = F.pad(x, (0, 0, 1, 1))
            x = x + block(torch.cat([edged[:-2] * inside[:-1], x, edged[2:] * inside[1:]], 1))
        return x


class PackedRecurrent(nn.Module):
    def __init__(self, cell: type[nn.RNNBase]) -> None:
        super().__init__()
        self.layers = cell(w.WIDTH, w.HIDDEN, w.RECURRENT_DEPTH, bidirectional=True)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        if len(lengths) == 1:
            return self.layers(x[:, None])[0][:, 0]
        order = rnn.pack_sequence(torch.arange(len(x)).split(lengths.tolist()), False)
        y, _ = self.layers(rnn.PackedSequence(x[order.data], order.batch_sizes))
        return y.data[order.data.argsort()]


class BucketedRecurrent(nn.Module):
    """Padded input reaches oneDNN's kernels; each direction runs apart, so padding comes last."""

    def __init__(self, cell: type[nn.RNNBase]) -> None:
        super().__init__()
        widths = [w.WIDTH] + [2 * w.HIDDEN] * (w.RECURRENT_DEPTH - 1)
        self.layers = nn.ModuleList(
            nn.ModuleList(cell(n, w.HIDDEN, batch_first=True) for _ in range(2)) for n in widths
        )

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        buckets = Buckets(lengths, BUCKETS)
        for pair in self.layers:
            halves = [
                buckets.unpad([layer(part)[0] for part in buckets.pad(x, reverse)], reverse)
                for layer, reverse in zip(pair, (False, True), strict=True)
            ]
            x = torch.cat(halves, dim=1)
        return x


class TransformerBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(w.WIDTH), nn.Linear(w.WIDTH, 3 * w.WIDTH))
        self.merge = nn.Sequential(nn.Linear(w.WIDTH, w.WIDTH), nn.Dropout(w.DROPOUT))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(w.WIDTH),
            nn.Linear(w.WIDTH, w.FEED_FORWARD),
            nn.GELU(),
            nn.Linear(w.FEED_FORWARD, w.WIDTH),
            nn.Dropout(w.DROPOUT),
        )

    def forward(self, x: Tensor, buckets: Buckets) -> Tensor:
        attended = []
        for part, mask in zip(buckets.pad(self.qkv(x)), buckets.masks, strict=True):
            q, k, v = part.view(*mask.shape, 3, w.HEADS, -1).permute(2, 0, 3, 1, 4)
            heads = F.scaled_dot_product_attention(q, k, v, mask[:, None, None])
            attended.append(heads.transpose(1, 2).flatten(2))
        x = x + self.merge(buckets.unpad(attended))
        return x + self.feed_forward(x)


class Transformer(nn.Module):
    def __init__(self, bucket_count: int) -> None:
        super().__init__()
        self.bucket_count, self.norm = bucket_count, nn.LayerNorm(w.WIDTH)
        self.blocks = nn.ModuleList(TransformerBlock() for _ in range(w.DEPTH))
        self.positions = torch.from_numpy(OPS.position_encode(1024, w.WIDTH))

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        starts = (lengths.cumsum(0) - lengths).repeat_interleave(lengths)
        x = x + self.positions[torch.arange(len(x)) - starts]
        buckets = Buckets(lengths, self.bucket_count)
        for block in self.blocks:
            x = block(x, buckets)
        return self.norm(x)


class Tagger(nn.Module):
    def __init__(self, arch: str, n_tags: int, variant: str) -> None:
        super().__init__()
        self.tables = nn.ModuleList(nn.EmbeddingBag(n, w.WIDTH, mode="sum") for n in w.ROWS)
        for table in self.tables:
            nn.init.uniform_(table.weight, -0.1, 0.1)
        self.mix = Maxout(w.WIDTH * len(w.ROWS))
        self.encode: nn.Module
        if arch == "cnn":
            self.encode = Cnn()
        elif arch in CELLS:
            recurrent = BucketedRecurrent if variant == "bucketed" else PackedRecurrent
            self.encode = recurrent(CELLS[arch])
        else:
            self.encode = Transformer(BUCKETS if variant == "bucketed" else 1)
        self.out = nn.Linear(2 * w.HIDDEN if arch in CELLS else w.WIDTH, n_tags)
        compiled = variant == "compiled"
        self.score = torch.compile(self._score, dynamic=True) if compiled else self._score

    def _score(self, x: Tensor, lengths: Tensor) -> Tensor:
        return self.out(self.encode(self.mix(x), lengths))

    def forward(self, words: list[w.Array]) -> Tensor:
        ids = np.concatenate(words).T.copy()
        keys = [(OPS.hash(ids[i], i) % n).astype("int64") for i, n in enumerate(w.ROWS)]
        vectors = [table(torch.from_numpy(k)) for table, k in zip(self.tables, keys, strict=True)]
        return self.score(torch.cat(vectors, dim=1), torch.tensor([len(s) for s in words]))


def build(arch: str, n_tags: int, variant: str) -> tuple[w.Step, w.Predict]:
    torch.manual_seed(0)
    model = Tagger(arch, n_tags, variant)
    params = list(model.parameters())
    averages = [p.detach().clone() for p in params]
    adam = torch.optim.AdamW(params, w.LEARN_RATE, weight_decay=w.DECAY, fused=True)

    def step(words: list[w.Array], tags: list[w.Array]) -> None:
        model.train()
        F.cross_entropy(model(words), torch.from_numpy(np.concatenate(tags))).backward()
        nn.utils.clip_grad_norm_(params, w.CLIP, foreach=True)
        adam.step()
        adam.zero_grad()
        with torch.no_grad():
            torch._foreach_lerp_(averages, params, 0.01)

    def predict(words: list[w.Array]) -> w.Array:
        if model.training:
            model.eval()
        with torch.inference_mode():
            return model(words).argmax(dim=1).numpy()

    return step, predict
