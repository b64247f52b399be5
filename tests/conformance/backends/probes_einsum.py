"""The Einsum layer, which both shipped routes use."""

from tests.conformance.backends.layer_probes import counting, f32, firsts, probe


@probe("einsum_product", {"X": counting(2, 3, 4), "Y": counting(2, 5, 4)})
@probe("einsum_broadcast", {"X": counting(2, 3, 4), "Y": counting(1, 5, 4)})
def einsum_product(ctx, inputs):
    return firsts(Out=ctx.network.add_einsum([inputs["X"], inputs["Y"]], "bik,bjk->jbi"))


@probe("einsum_of_one", f32([1, -2, 3], [4, 5, -6]))
def einsum_of_one(ctx, inputs):
    add, x = ctx.network.add_einsum, inputs["X"]
    return firsts(moved=add([x], "ji"), summed=add([x], "ij->i"))


@probe("einsum_diagonal", counting(3, 3))
def einsum_diagonal(ctx, inputs):
    return firsts(Out=ctx.network.add_einsum([inputs["X"]], "ii->i"))
