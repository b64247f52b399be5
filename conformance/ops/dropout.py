from conformance.planning.calls import F
from conformance.planning.record import Record, example, values
from conformance.planning.sweeps import numbers

RECORDS = [
    Record(
        "dropout",
        lambda a, x, seed: (
            None
            if seed
            else F.dropout(
                x,
                a.dropout_prob,
                training=not a.is_test,
                mode=a.dropout_implementation.replace("downgrade", "downscale"),
            )
        ),
        saved_as={"dropout": "X Seed dropout_prob"},
        renamed={"p": "dropout_prob", "mode": "dropout_implementation"},
        factors={
            "dropout_implementation": {"downgrade": "downgrade_in_infer", "upscale": "upscale_in_train"},
            # Near 1, rounding 1 - p at the wrong step moves the factor by many ULPs.
            "dropout_prob": {"p30": 0.3, "p0": 0.0, "p_tiny": 0.002, "p50": 0.5, "p99": 0.99, "p100": 1.0},
        },
        unpaired={"dropout_prob": numbers("p", 0.1, 0.2)},
        attrs={"is_test": True},
        models={"model": example("upscale", [1, 32, 768]), "model_scaled": example("", [1, 32, 768])},
        examples={
            "training": example("opt", is_test=False),
            "training_upscale": example("upscale dynamic opt", is_test=False),
            "seeded": example("opt", Seed=values(7)),
        },
        invalid={
            "p_negative": example(dropout_prob=-0.1),
            "p_above_1": example(dropout_prob=1.5),
            "implementation": example(dropout_implementation="upscale"),
        },
        quirks={
            "downgrade_in_infer rejects rank 0 and 1": lambda a, x, seed: (
                x.ndim < 2 and a.dropout_implementation == "downgrade_in_infer"
            )
        },
    )
]
