"""The C++ converters inside an installed paddlepaddle-gpu, through Paddle Inference."""

import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from conformance.backends.base import Backend, DeviceLost, Engine, missing
from conformance.backends.paddle.program import legacy_ir, one_op_program, op_of, refusals
from conformance.cases.case import EngineSpec, InputSpec
from conformance.runs.environment import nvidia_smi
from conformance.runs.options import Target
from reference.catalogue import catalogue
from reference.dtypes import DTYPE_CODES, Tensors
from reference.errors import Unsupported
from reports.results import Environment

WORKSPACE_BYTES = 1 << 30
POOL_MEGABYTES = 64
_PLUMBING = ("feed", "fetch", "tensorrt_engine")
REWRITES = ("simplify_with_basic_ops_pass", "identity_op_clean_pass", "trt_remove_amp_strategy_op_pass")
"""These passes replace or remove some ops before their converters see them."""
_CAST_BY_PADDLE = ("int64", "float64")
"""Paddle casts these with its own kernels, on their way into and out of an engine."""
_NO_KERNEL_IMAGE = "cudaErrorNoKernelImageForDevice"
_NEEDS_KERNELS = "it passes through Paddle's own kernels, which do not run on this GPU"
T = TypeVar("T")


def _past_stale_error(action: Callable[[], T]) -> T:
    """A kernel that cannot launch leaves an error, which Paddle's next allocation raises and clears."""
    for _ in range(3):
        try:
            return action()
        except Exception as error:
            if _NO_KERNEL_IMAGE in str(error):
                continue
            if "CUDA error" in str(error) or "ResourceExhausted" in str(error):
                raise DeviceLost(" ".join(str(error).split())[-500:]) from error
            raise
    raise Unsupported(_NEEDS_KERNELS)


class PaddleTRTEngine(Engine):
    why_not_judged = _NEEDS_KERNELS

    def __init__(self, predictor: Any, outputs: tuple[str, ...], not_judged: tuple[str, ...]) -> None:
        self._predictor, self._outputs, self.not_judged = predictor, outputs, not_judged

    def run(self, inputs: Tensors) -> Tensors:
        return _past_stale_error(lambda: self._run(inputs))

    def _run(self, inputs: Tensors) -> Tensors:
        with refusals():
            for slot in self._predictor.get_input_names():
                self._predictor.get_input_tensor(slot).copy_from_cpu(np.array(inputs[slot]))
            self._predictor.zero_copy_run()
            return {slot: self._predictor.get_output_tensor(slot).copy_to_cpu() for slot in self._outputs}


class PaddleTRTBackend(Backend):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        try:
            import paddle
            import paddle.inference
            import tensorrt

            if not any(paddle.inference.get_trt_compile_version()):
                raise ImportError(f"this paddlepaddle {paddle.__version__} was built without TensorRT")
            if not paddle.device.cuda.device_count():
                raise ImportError("Paddle finds no GPU")
        except Exception as error:
            raise missing("paddle-trt", error, "It needs a GPU, paddlepaddle-gpu and tensorrt") from error
        self._paddle = paddle
        # TensorRT loads its kernel library for the first Builder, and drops it with the last.
        self._builder = tensorrt.Builder(tensorrt.Logger())
        self._tensorrt_version = tensorrt.__version__
        self._kernels_work = self._try_a_kernel()
        paddle.enable_static()

    def _try_a_kernel(self) -> bool:
        """On a GPU that is newer than the wheel, kernels may fail to launch with no error."""
        values = np.arange(1, 65, dtype=np.int32) * 7919
        try:
            return bool(np.array_equal(self._paddle.to_tensor(values).astype("int64").numpy(), values))
        except (OSError, RuntimeError):
            return False

    def environment(self) -> Environment:
        return Environment(
            "paddle-trt",
            "measured",
            self._paddle.__version__,
            versions={"tensorrt": self._tensorrt_version},
            gpu=self._paddle.device.cuda.get_device_name(),
            driver=nvidia_smi("driver_version"),
            settings={"paddle_kernels": "work" if self._kernels_work else "broken"},
        )

    def lacks(self, spec: EngineSpec, dtypes: Iterable[str]) -> str:
        if spec.op in catalogue() and not catalogue()[spec.op].required_inputs:
            return "Paddle Inference folds an op that needs no input"
        if unfed := {each.dtype for each in spec.inputs.values()} & {"bfloat16", "int8"}:
            return f"Paddle Inference takes no {unfed.pop()} input from Python"
        is_hidden = spec.shape_mode == "implicit" and not next(iter(spec.inputs.values())).dims
        return "implicit batch needs a batch axis" if is_hidden else ""

    def build(self, spec: EngineSpec) -> Engine:
        return _past_stale_error(lambda: self._build(spec))

    def _build(self, spec: EngineSpec) -> Engine:
        op, paddle = op_of(spec), self._paddle
        dtypes = {each.dtype for each in spec.inputs.values()}
        with tempfile.TemporaryDirectory() as folder, legacy_ir(paddle):
            save_model(paddle, spec, Path(folder), self.target.seed)
            with refusals():
                predictor = paddle.base.core.create_paddle_predictor(self._config(spec, Path(folder)))
            plans = [file.read_bytes() for file in Path(folder).glob("_opt_cache/trt_serialized_*")]
        block = predictor.program().block(0)
        kinds = [block.op(index).type() for index in range(block.op_size())]
        if op.name in kinds or "tensorrt_engine" not in kinds:
            why = "leaves it to its own kernel" if op.name in kinds else "optimises it away"
            raise Unsupported(f"Paddle declined to convert this {op.name}, and {why}")
        outputs = spec.output_names
        not_judged: tuple[str, ...] = ()
        if not self._kernels_work:
            has_plugin = not plans or any(b"_plugin" in plan for plan in plans)
            needs_kernels = (
                has_plugin or dtypes.intersection(_CAST_BY_PADDLE) or set(kinds).difference(_PLUMBING)
            )
            not_judged = tuple(
                name for name in outputs if needs_kernels or name in op.index_outputs or _is_cast(block, name)
            )
        return PaddleTRTEngine(predictor, outputs, not_judged)

    def _config(self, spec: EngineSpec, folder: Path) -> Any:
        inference = self._paddle.inference
        config = inference.Config(str(folder))
        config.disable_glog_info()
        config.switch_use_feed_fetch_ops(False)
        config.enable_use_gpu(POOL_MEGABYTES, 0)
        is_half = spec.fp16_inside or any(each.dtype == "float16" for each in spec.inputs.values())
        first = next(iter(spec.inputs.values()))
        config.enable_tensorrt_engine(
            workspace_size=WORKSPACE_BYTES,
            max_batch_size=first.shapes.high[0] if spec.shape_mode == "implicit" else 1,
            min_subgraph_size=0,
            precision_mode=inference.PrecisionType.Half if is_half else inference.PrecisionType.Float32,
            use_static=True,  # Saves the plan in the folder.
            use_calib_mode=False,
        )
        for name in REWRITES:
            config.delete_pass(name)
        if spec.shape_mode != "implicit":  # Implicit batch is what Paddle calls static shape.
            (folder / "ranges.pbtxt").write_text(shape_ranges(spec))
            config.enable_tuned_tensorrt_dynamic_shape(str(folder / "ranges.pbtxt"), False)
        return config


def _is_cast(block: Any, name: str) -> bool:
    return DTYPE_CODES.get(int(block.find_var(name.encode()).dtype())) in _CAST_BY_PADDLE


def save_model(paddle: Any, spec: EngineSpec, folder: Path, seed: int) -> None:
    """Paddle's converters read weights from the model's parameters, which lie beside it, one to a file."""
    dims = {slot: each.dims for slot, each in spec.inputs.items()}
    if spec.shape_mode == "implicit":
        dims |= {slot: (-1, *dims[slot][1:]) for slot, each in _fed(spec).items() if not each.values}
    program, scope = one_op_program(paddle, spec, dims), paddle.static.Scope()
    for slot, each in spec.inputs.items():
        if each.weights:
            program.global_block().var(slot).persistable = True
            tensor = scope.var(slot).get_tensor()
            tensor.set(each.weights(seed), paddle.CPUPlace())
            paddle.save(tensor, str(folder / slot), use_binary_format=True)
    paddle.static.io.prepend_feed_ops(program, list(_fed(spec)))
    paddle.static.io.append_fetch_ops(program, list(spec.output_names))
    (folder / "__model__").write_bytes(program.desc.serialize_to_string())


def _fed(spec: EngineSpec) -> dict[str, InputSpec]:
    return {slot: each for slot, each in spec.inputs.items() if not each.weights}


def shape_ranges(spec: EngineSpec) -> str:
    """The profile as Paddle's shape range file, which alone can bound the values of a shape tensor."""
    entries = []
    for slot, each in _fed(spec).items():
        fields = [f'name: "{slot}"']
        for kind, span in (("shape", each.shapes), ("value", each.values or ())):
            for point, numbers in zip(("min", "opt", "max"), span, strict=False):
                fields.append(f"{point}_{kind}: {list(numbers)}")
        entries.append(f"shape_range_info {{ {' '.join(fields)} }}\n")
    return "".join(entries)


BACKEND = PaddleTRTBackend
