"""Settings that are known to explain a layer's wrong numbers."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ...catalogue.loading import Catalogue
from ...catalogue.recognition import faults_met
from ...finding import Finding
from ...job.model import Layer, Plan
from ...logs.set_up import Shape
from ...observed.scene import Scene


def as_caffe_bug(
    finding: Finding,
    catalogue: Catalogue,
    plan: Plan,
    shapes: Mapping[str, Shape],
    layer: Layer,
    has_cudnn: bool,
) -> Finding | None:
    """The finding under the name of one of Caffe's own bugs, if the layer meets its condition."""
    layers = plan.nets[0].layers
    scene = Scene(
        [each.param for each in layers],
        shapes,
        learning={each.name for each in layers if not each.is_source},
        solver=plan.solver,
        on_gpu=bool(plan.gpus),
        trains=plan.trains,
        accumulates=plan.iter_size > 1,
        has_cudnn=has_cudnn,
    )
    for fault, met in faults_met((each for each in catalogue.faults if each.condition), scene):
        if met.layer is layer.param:
            cause = f"{finding.cause} The layer meets a known bug of Caffe's: {fault.cause}"
            named = replace(finding, fault=fault.id, cause=cause, fix=met.fix or fault.fix)
            return replace(named, culprit=layer.culprit(met.field))
    return None


def opencv_departures(layer: Layer) -> Iterator[tuple[str, str, str]]:
    """Where cv2.dnn parts from Caffe: the field, what it does, and the fix."""
    param: Any = layer.param
    if layer.type == "Deconvolution" and set(getattr(param.convolution_param, "dilation", ())) - {
        1
    }:
        yield (
            "convolution_param.dilation",
            "OpenCV does not dilate a Deconvolution as Caffe does.",
            "Write the kernel out with zeros between its weights, and remove dilation.",
        )
    if layer.type == "InnerProduct" and getattr(param.inner_product_param, "transpose", False):
        yield (
            "inner_product_param.transpose",
            "OpenCV ignores transpose.",
            "Transpose the stored weights, and remove the setting.",
        )
    lrn = param.lrn_param
    if layer.type == "LRN" and not lrn.HasField("alpha"):
        yield (
            "lrn_param.alpha",
            "Where alpha is left out, Caffe takes 1 and OpenCV 0.0001.",
            "Write `alpha: 1`.",
        )
    if layer.type == "LRN" and lrn.k != 1 and lrn.norm_region == lrn.ACROSS_CHANNELS:
        yield (
            "lrn_param.k",
            "OpenCV ignores k, and takes 1.",
            "Remove k, divide alpha by it, and scale the output by k to the power of -beta.",
        )
    pooling = param.pooling_param
    sides = [(pooling.stride_h, pooling.kernel_h), (pooling.stride_w, pooling.kernel_w)]
    skips = any(
        (stride or pooling.stride) > (size or pooling.kernel_size) for stride, size in sides
    )
    if layer.type == "Pooling" and skips and not pooling.global_pooling:
        yield (
            "pooling_param.stride",
            "With a stride above the kernel, Caffe may add a last window that holds nothing.",
            "Make the kernel as large as the stride, or subsample with a Convolution.",
        )
