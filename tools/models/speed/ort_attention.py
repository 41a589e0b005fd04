"""Fuses attention for ONNX Runtime, whose own optimizer misses the form that torch.export gives."""

import onnx
from onnxscript import rewriter
from onnxscript.ir import Value
from onnxscript.rewriter.pattern import ANY_VALUE, OpsetPatternBuilder, RewriterContext


def pattern(
    op: OpsetPatternBuilder, q: Value, k: Value, v: Value, scale: Value, mask: Value
) -> Value:
    def heads(tokens: Value, order: list[int], **options: object) -> Value:
        return op.Transpose(op.Reshape(tokens, ANY_VALUE, **options), perm=order)

    queries = heads(q, [0, 2, 1, 3], _outputs=["split"])
    scores = op.Mul(op.MatMul(queries, heads(k, [0, 2, 3, 1])), scale)
    mixed = op.MatMul(op.Softmax(op.Add(scores, mask)), heads(v, [0, 2, 1, 3]))
    return op.Reshape(op.Transpose(mixed, perm=[0, 2, 1, 3]), ANY_VALUE)


def replacement(
    op: RewriterContext, q: Value, k: Value, v: Value, scale: Value, mask: Value, split: Value
) -> Value:
    # Even a mask of zeros stays: without one the runtime takes a flash kernel, slow at this length.
    return op.MultiHeadAttention(
        *(q, k, v, None, None, mask),
        num_heads=split.shape[2],
        scale=scale.const_value.numpy().item(),
        _domain="com.microsoft",
    )


def fuse(model: onnx.ModelProto) -> onnx.ModelProto:
    fused = rewriter.rewrite(model, [rewriter.RewriteRule(pattern, replacement)])
    if not any(node.op_type == "MultiHeadAttention" for node in fused.graph.node):
        raise ValueError("found no attention to fuse")
    return fused
