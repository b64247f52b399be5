import json

from tests.lines import line, tensor

HUGE = 10**6
EMPTY_AXIS = [("reduce_sum", {"dim": [1]}), ("softmax", {"axis": 1}), ("layer_norm", {})]


def test_a_huge_output_is_refused_before_it_is_allocated(command):
    x, image, volume = tensor([[1]]), tensor([[[[1]]]]), tensor([[[[[1]]]]])

    def of(op, attrs, **inputs):
        return json.dumps({"op": op, "attrs": attrs, "inputs": inputs}) + "\n"

    row, picks = tensor([[1] * 20_000]), tensor([[0]] * 20_000, "int32")
    lines = [
        line("tile", {"repeat_times": [HUGE] * 2}, x),
        line("expand_v2", {"shape": [HUGE] * 2}, x),
        line("pad", {"paddings": [HUGE] * 4}, x),
        line("pad3d", {"paddings": [HUGE] * 6}, volume),
        line("bilinear_interp_v2", {"out_h": HUGE, "out_w": HUGE}, image),
        line("pool2d", {"pooling_type": "max", "adaptive": True, "ksize": [HUGE] * 2}, image),
        of("conv2d", {"paddings": [HUGE] * 2}, Input=image, Filter=image),
        of("conv2d_transpose", {"strides": [HUGE] * 2}, Input=tensor([[[[1, 1]] * 2]]), Filter=image),
        of("elementwise_add", {}, X=tensor([[1]] * 20_000), Y=row),
        of("matmul_v2", {"trans_x": True}, X=row, Y=row),
        *(of(op, {}, X=row, Index=picks) for op in ("gather", "gather_nd", "index_select")),
        *(
            line(op, attrs, {"dtype": "float32", "shape": [2**31 - 1, 0, 2], "data": []})
            for op, attrs in EMPTY_AXIS
        ),
        line(
            "pad3d",
            {"paddings": [2**30] + [0] * 5},
            {"dtype": "float32", "shape": [0, 1, 1, 1, 1], "data": []},
        ),
        of("lookup_table_v2", {}, W=row, Ids=picks),
    ]
    done = command("--cases", command.write("c.jsonl", "".join(lines)))
    assert (done.status, done.statuses) == (1, ["error"] * len(lines))
    assert all("at most 268,435,456" in each["reason"] for each in done.results)
