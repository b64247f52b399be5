"""Which errors say that an input is invalid. Repro scripts carry this source."""

import re


def is_set_up_fault(message: str) -> bool:
    """A lack of memory, of a library or of a kernel, or a CUDA fault, would stop a valid input too."""
    causes = (
        r"out ?of ?memory|bad_alloc|insufficient (workspace|memory)|ResourceExhausted|"
        # TensorRT-RTX needs no GPU to build, though it logs that it finds none.
        r"CUDA error|Cuda (Runtime|Driver) \((?!In catchCudaError)|CU(DNN|BLAS)_STATUS|"
        r"dynamic library|shared object|(could not|unable to) (open|load) library|"
        r"could not find any implementation"
    )
    return bool(re.search(causes, message, re.IGNORECASE))


def paddle_rejection(error: Exception) -> str:
    """Paddle's own checks arrive as assorted built-in exceptions, with their kind in the message."""
    kinds = "InvalidArgument|InvalidType|OutOfRange|PreconditionNotMet|NotFound|Unimplemented|Fatal"
    found = re.search(rf"\(?({kinds})(\)|Error)", str(error))
    return " ".join(str(error)[found.start() :].split()) if found and not is_set_up_fault(str(error)) else ""
