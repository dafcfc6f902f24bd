"""The reference taggers in Thinc."""

import numpy as np
from thinc import api as t

import workload as w


def build(arch: str, n_tags: int) -> tuple[w.Step, w.Predict]:
    t.fix_random_seed(0)
    tables = [t.HashEmbed(w.WIDTH, n, column=i, seed=i, dropout=0.0) for i, n in enumerate(w.ROWS)]
    mix = t.Maxout(w.WIDTH, w.WIDTH * len(w.ROWS), nP=w.PIECES, dropout=0.0, normalize=True)
    embed = t.with_array(t.chain(t.concatenate(*tables), mix))
    if arch == "cnn":
        maxout = t.Maxout(w.WIDTH, w.WIDTH * 3, nP=w.PIECES, dropout=0.0, normalize=True)
        encode = t.clone(t.residual(t.chain(t.expand_window(1), t.with_array(maxout))), w.DEPTH)
    else:
        encode = t.with_padded(t.LSTM(2 * w.HIDDEN, w.WIDTH, bi=True, depth=w.RECURRENT_DEPTH))
    output = t.with_array(t.Softmax(n_tags, w.WIDTH if arch == "cnn" else 2 * w.HIDDEN))
    model = t.chain(t.list2ragged(), embed, encode, output)
    model.initialize(X=[np.zeros((3, len(w.ROWS)), dtype="uint64")])
    t.set_dropout_rate(model, w.DROPOUT)
    for table in (node for node in model.walk() if node.name == "hashembed"):
        table.attrs["dropout_rate"] = 0.0
    adam = t.Adam(w.LEARN_RATE, L2=w.DECAY, grad_clip=w.CLIP, use_averages=True)

    def step(words: list[w.Array], tags: list[w.Array]) -> None:
        scores, backprop = model.begin_update(words)
        gold = np.concatenate(tags)
        gradient = scores.data.copy()
        gradient[np.arange(len(gold)), gold] -= 1
        backprop(type(scores)(gradient / len(gold), scores.lengths))
        model.finish_update(adam)

    return step, lambda words: model.predict(words).data.argmax(axis=1)
