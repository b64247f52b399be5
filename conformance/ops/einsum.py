from typing import Any

from conformance.cases.data import EXACT, FINITE, LONE, like_weights
from conformance.planning.calls import paddle
from conformance.planning.images import LONG_SIDE
from conformance.planning.record import Record, Row, example

_LABELS = "bhikj"
"""One for each of the record's axes."""
_EQUATIONS = {
    "": "bik,bkj->bij",
    "scores": "bihk,bjhk->bhij",
    "two_sums": "bhik,bkjh->bji",
    "unbatched": "bik,jk->bij",
    "sum_first": "bikh,bkj->bj",
    "outer": "bk,bj->bjk",
    "no_arrow": "jk,kh",
    "ellipsis": "...ik,...jk->...ij",
    "moved": "bhik->bkhi",
    "summed": "bhik->bi",
    "diagonal": "bkik->bik",
    "ellipsis_moved": "i...k,kj...->j...i",
    "ellipsis_no_arrow": "k...j,ik...",
}


_ORDERS = {
    f"{left}_{right}_{out}": f"{left},{right}->{out}"
    for batch, batches in (("b", ["b"]), ("bh", ["bh", "hb"]))
    for left in (f"{batch}ik", f"{batch}ki")
    for right in (each + own for each in batches for own in ("kj", "jk"))
    for out in (f"{batch}ij", f"{batch}ji")
}
"""Each way to spell a batched product, for which a converter may have a layer of its own."""


def _inputs(row: Row) -> dict[str, Any]:
    sizes = dict(zip(_LABELS, row.shape, strict=True))
    terms = row["equation"].replace("...", "bh").partition("->")[0].split(",")
    operands = [[sizes[label] for label in term] for term in terms]
    if row["_shared"]:
        row.require(len(terms) > 1 and terms[1].startswith("b"))
        operands[1][0] = 1
    return {"Operands": operands}


def _given(equation: str, *operands: Any, labels: str = "") -> Any:
    return example(labels, equation=equation, Operands=list(operands))


RECORDS = [
    Record(
        "einsum",
        lambda a, operands: paddle.einsum(a.equation, *operands),
        saved_as={"einsum": "Operands"},
        factors={"equation": _EQUATIONS, "_shared": {"": False, "shared": True}},
        unpaired={"equation": _ORDERS},
        inputs=_inputs,
        axes={"batch": (2, 3, 5), "heads": 2, "rows": (3, 5, 8), "inner": (4, 7, 11), "columns": (2, 4, 9)},
        along="inner",
        long=LONG_SIDE,
        data=(*FINITE, *LONE),
        large_data=EXACT,
        makers={"Operands.1": like_weights},
        models={
            "model": _given("bqc,bchw->bqhw", [1, 50, 256], [1, 256, 20, 20]),
            "model_attention": _given("bqhd,bkhd->bhqk", [1, 64, 12, 64], [1, 64, 12, 64]),
        },
        examples={
            "dot": _given("k,k->", [(2, 7, 9)], [(2, 7, 9)], labels="dynamic"),
            "trace": _given("kk", [5, 5]),
            "scalar": _given(",k->k", [], [5]),
            "spaces": _given("i k, k j -> j i", [3, 4], [4, 5]),
            "both_broadcast": _given("ij,ij->ij", [3, 1], [1, 4]),
            "inner_broadcast": _given("ik,kj->ij", [3, 1], [4, 5]),
            "shorter_ellipsis": _given("i...k,...k->...i", [5, 2, 3, 4], [3, 4]),
            "diagonal_product": _given("kik,ij->kj", [3, 4, 3], [4, 5]),
            "triple_diagonal": _given("kkk->k", [3, 3, 3]),
        },
        invalid={
            "inner": _given("ik,kj->ij", [3, 4], [2, 5]),
            "batches": _given("bk,bk->b", [3, 4], [2, 4]),
            "not_square": _given("kk->k", [3, 4]),
            "rank": _given("ik->i", [2, 3, 4]),
            "operands": _given("ik,kj->ij", [3, 4]),
            "new_label": _given("i->j", [3]),
            "digit": _given("i1->i", [2, 3]),
            "lost_ellipsis": _given("...k->k", [2, 3]),
            "shrunk": _given(
                "ihk,hk->i", [3, (2, 6, 6), (6, 6, 6)], [(6, 6, 6), (2, 6, 6)], labels="dynamic min"
            ),
        },
    )
]
