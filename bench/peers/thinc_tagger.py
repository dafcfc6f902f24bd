"""The reference taggers in Thinc."""

import numpy as np
from thinc import api as t

import workload as w


def build(net: w.Network, n_tags: int) -> tuple[w.Step, w.Predict]:
    t.fix_random_seed(0)
    tables = [
        t.HashEmbed(net.width, n, column=i, seed=i, dropout=0.0) for i, n in enumerate(w.ROWS)
    ]
    mix = t.Maxout(net.width, net.width * len(w.ROWS), nP=net.pieces, dropout=0.0, normalize=True)
    embed = t.with_array(t.chain(t.concatenate(*tables), mix))
    if net.encoder == "cnn":
        span = 2 * net.window + 1
        maxout = t.Maxout(net.width, net.width * span, nP=net.pieces, dropout=0.0, normalize=True)
        block = t.chain(t.expand_window(net.window), t.with_array(maxout))
        encode = t.clone(t.residual(block), w.DEPTH)
    else:
        encode = t.with_padded(t.LSTM(2 * w.HIDDEN, net.width, bi=True, depth=w.RECURRENT_DEPTH))
    output = t.with_array(t.Softmax(n_tags, net.width if net.encoder == "cnn" else 2 * w.HIDDEN))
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
