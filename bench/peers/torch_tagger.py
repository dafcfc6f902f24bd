"""The reference taggers in PyTorch: as usually written, compiled, or padded in length buckets."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils import rnn

import workload as w

try:
    from thinc.api import NumpyOps
except ImportError:
    from numpy_ops import NumpyOps

BUCKETS = 5
CELLS = {"lstm": nn.LSTM, "gru": nn.GRU, "rnn": nn.RNN}  # nn.RNN uses tanh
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
    def __init__(self, n_in: int, net: w.Network) -> None:
        super().__init__()
        self.shape = (-1, net.pieces, net.width)
        self.linear, self.norm = nn.Linear(n_in, net.width * net.pieces), nn.LayerNorm(net.width)

    def forward(self, x: Tensor) -> Tensor:
        best = self.linear(x).view(self.shape).max(dim=1).values
        return F.dropout(self.norm(best), w.DROPOUT, self.training)


class Cnn(nn.Module):
    def __init__(self, net: w.Network) -> None:
        super().__init__()
        self.window = net.window
        n_in = (2 * net.window + 1) * net.width
        self.blocks = nn.ModuleList(Maxout(n_in, net) for _ in range(w.DEPTH))

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        n, window = len(x), self.window
        joined = x.new_ones(n + 1, 1)  # whether a row is in the sentence of the row before it
        joined.index_fill_(0, lengths.cumsum(0).to(x.device, non_blocking=True), 0)
        before, after = [joined[:-1]], [joined[1:]]  # likewise at each distance
        for _ in range(1, window):
            before.append(joined[:-1] * before[-1].roll(1, 0))
            after.append(joined[1:] * after[-1].roll(-1, 0))
        for block in self.blocks:
            edged = F.pad(x, (0, 0, window, window))
            left = [edged[k : k + n] * before[window - 1 - k] for k in range(window)]
            right = [edged[window + 1 + k : window + 1 + k + n] * after[k] for k in range(window)]
            x = x + block(torch.cat([*left, x, *right], 1))
        return x


class PackedRecurrent(nn.Module):
    def __init__(self, net: w.Network) -> None:
        super().__init__()
        self.layers = CELLS[net.encoder](net.width, w.HIDDEN, w.RECURRENT_DEPTH, bidirectional=True)

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        if len(lengths) == 1:
            return self.layers(x[:, None])[0][:, 0]
        order = rnn.pack_sequence(torch.arange(len(x)).split(lengths.tolist()), False)
        rows = order.data.to(x.device, non_blocking=True)
        y, _ = self.layers(rnn.PackedSequence(x[rows], order.batch_sizes))
        return y.data[rows.argsort()]


class BucketedRecurrent(nn.Module):
    """Padded input reaches oneDNN's kernels; each direction runs apart, so padding comes last."""

    def __init__(self, net: w.Network) -> None:
        super().__init__()
        cell = CELLS[net.encoder]
        widths = [net.width] + [2 * w.HIDDEN] * (w.RECURRENT_DEPTH - 1)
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
    def __init__(self, width: int, compiled: bool) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Sequential(nn.Linear(width, width), nn.Dropout(w.DROPOUT))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, w.FEED_FORWARD),
            nn.GELU(),
            nn.Linear(w.FEED_FORWARD, width),
            nn.Dropout(w.DROPOUT),
        )
        # The buckets' shapes depend on the data, so only the part after attention is compiled.
        self.finish = torch.compile(self._finish, dynamic=True) if compiled else self._finish

    def _finish(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + self.merge(attended)
        return x + self.feed_forward(x)

    def forward(self, x: Tensor, buckets: Buckets) -> Tensor:
        attended = []
        for part, mask in zip(buckets.pad(self.qkv(x)), buckets.masks, strict=True):
            q, k, v = part.view(*mask.shape, 3, w.HEADS, -1).permute(2, 0, 3, 1, 4)
            heads = F.scaled_dot_product_attention(q, k, v, mask[:, None, None])
            attended.append(heads.transpose(1, 2).flatten(2))
        return self.finish(x, buckets.unpad(attended))


class Transformer(nn.Module):
    def __init__(self, width: int, variant: str) -> None:
        super().__init__()
        self.bucket_count, self.norm = BUCKETS if variant else 1, nn.LayerNorm(width)
        compiled = variant == "compiled"
        self.blocks = nn.ModuleList(TransformerBlock(width, compiled) for _ in range(w.DEPTH))
        self.positions = torch.from_numpy(OPS.position_encode(1024, width))

    def forward(self, x: Tensor, lengths: Tensor) -> Tensor:
        starts = (lengths.cumsum(0) - lengths).repeat_interleave(lengths)
        x = x + self.positions[torch.arange(len(x)) - starts]
        buckets = Buckets(lengths, self.bucket_count)
        for block in self.blocks:
            x = block(x, buckets)
        return self.norm(x)


class Tagger(nn.Module):
    def __init__(self, net: w.Network, n_tags: int, variant: str, device: str) -> None:
        super().__init__()
        self.device = torch.device(device)
        self.tables = nn.ModuleList(nn.EmbeddingBag(n, net.width, mode="sum") for n in w.ROWS)
        for table in self.tables:
            nn.init.uniform_(table.weight, -0.1, 0.1)
        self.mix = Maxout(net.width * len(w.ROWS), net)
        self.encode: nn.Module
        if net.encoder == "cnn":
            self.encode = Cnn(net)
        elif net.encoder in CELLS:
            self.encode = (BucketedRecurrent if variant == "bucketed" else PackedRecurrent)(net)
        else:
            self.encode = Transformer(net.width, variant)
        self.out = nn.Linear(2 * w.HIDDEN if net.encoder in CELLS else net.width, n_tags)
        compiled = variant == "compiled" and net.encoder == "cnn"
        self.score = torch.compile(self._score, dynamic=True) if compiled else self._score

    def _score(self, x: Tensor, lengths: Tensor) -> Tensor:
        return self.out(self.encode(self.mix(x), lengths))

    def upload(self, array: w.Array) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)

    def forward(self, words: list[w.Array]) -> Tensor:
        ids = np.concatenate(words).T.copy()
        keys = [(OPS.hash(ids[i], i) % n).astype("int64") for i, n in enumerate(w.ROWS)]
        vectors = [table(self.upload(k)) for table, k in zip(self.tables, keys, strict=True)]
        return self.score(torch.cat(vectors, dim=1), torch.tensor([len(s) for s in words]))


def build(net: w.Network, n_tags: int, variant: str, device: str) -> tuple[w.Step, w.Predict]:
    torch.manual_seed(0)
    model = Tagger(net, n_tags, variant, device).to(device)
    params = list(model.parameters())
    averages = [p.detach().clone() for p in params]
    adam = torch.optim.AdamW(params, w.LEARN_RATE, weight_decay=w.DECAY, fused=True)

    def step(words: list[w.Array], tags: list[w.Array]) -> None:
        model.train()
        F.cross_entropy(model(words), model.upload(np.concatenate(tags))).backward()
        nn.utils.clip_grad_norm_(params, w.CLIP, foreach=True)
        adam.step()
        adam.zero_grad()
        with torch.no_grad():
            torch._foreach_lerp_(averages, params, 0.01)

    def predict(words: list[w.Array]) -> w.Array:
        if model.training:
            model.eval()
        with torch.inference_mode():
            return model(words).argmax(dim=1).cpu().numpy()

    return step, predict
