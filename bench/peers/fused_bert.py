"""A BERT in ONNX Runtime's fused operators.

Its own optimizer would make this graph, but does not recognize the attention of transformers 5.
"""

from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper


def fused_bert(bert: Any, path: Path) -> None:
    nodes: list[Any] = []
    weights: list[Any] = []

    def weight(values: Any) -> str:
        weights.append(numpy_helper.from_array(values.detach().numpy(), f"w{len(weights)}"))
        return f"w{len(weights) - 1}"

    def node(op: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else weight(x) for x in inputs]
        domain = "" if op in ("MatMul", "Cast") else "com.microsoft"
        name = f"n{len(nodes)}"
        results = [name, f"{name}-more"][:outputs]
        nodes.append(helper.make_node(op, names, results, name, domain=domain, **attributes))
        return name

    def add_and_norm(x: str, skip: str, layer: Any) -> str:
        norm, product = layer.LayerNorm, node("MatMul", x, layer.dense.weight.T)
        operands = (product, skip, norm.weight, norm.bias, layer.dense.bias)
        return node("SkipLayerNormalization", *operands, epsilon=norm.eps)

    ids, mask = (node("Cast", name, to=TensorProto.INT32) for name in ("ids", "mask"))
    start = bert.embeddings
    positions = start.position_embeddings.weight + start.token_type_embeddings.weight[0]
    tables = (start.word_embeddings.weight, positions, "", *start.LayerNorm.parameters())
    x = node("EmbedLayerNormalization", ids, "", *tables, mask, outputs=2)
    lengths = f"{x}-more"
    for layer in bert.encoder.layer:
        three = [getattr(layer.attention.self, name) for name in ("query", "key", "value")]
        joined = torch.cat([each.weight for each in three]).T, torch.cat([e.bias for e in three])
        heads = node("Attention", x, *joined, lengths, num_heads=bert.config.num_attention_heads)
        x = add_and_norm(heads, x, layer.attention.output)
        wide = layer.intermediate.dense
        x = add_and_norm(
            node("BiasGelu", node("MatMul", x, wide.weight.T), wide.bias), x, layer.output
        )

    axes = ["batch", "length"]
    inputs = [helper.make_tensor_value_info(n, TensorProto.INT64, axes) for n in ("ids", "mask")]
    output = helper.make_tensor_value_info(x, TensorProto.FLOAT, [*axes, bert.config.hidden_size])
    graph = helper.make_graph(nodes, "bert", inputs, [output], weights)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
