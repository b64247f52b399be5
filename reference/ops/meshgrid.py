from collections.abc import Sequence

import numpy as np

from reference.catalogue import operator
from reference.dtypes import FLOATS, INTEGERS, Array
from reference.errors import InvalidInput
from reference.sizes import require_size


@operator(dtypes=FLOATS + INTEGERS, list_inputs=("X",), output_count=lambda attrs, shapes: len(shapes))
def meshgrid(vectors: Sequence[Array]) -> list[Array]:
    """Output i has vector i along axis i, and repeats it along the others. A 0-D input is a vector of one."""
    if len(vectors) > 6 or any(each.ndim > 1 or each.dtype != vectors[0].dtype for each in vectors):
        raise InvalidInput("X must be at most 6 tensors of one dtype, and of rank 0 or 1")
    require_size([len(vectors), *(each.size for each in vectors)])
    return list(np.meshgrid(*vectors, indexing="ij"))
