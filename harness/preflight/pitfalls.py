"""Settings that Caffe accepts without a word, and that give a wrong result."""

from typing import Any

from .labels import label_uses
from .layout import Layout, NetLayout
from .model import Layer, Plan
from .report import Report

_SCALED_PIXELS = 0.1  # a scale below this is for values of 0 to 255


def check_pitfalls(report: Report, plan: Plan, layout: Layout) -> None:
    for number, each in enumerate(layout.nets):
        trains = plan.trains and not number
        _check_losses(report, each)
        for index, layer in enumerate(each.net.layers):
            _check_mean(report, layer)
            if layer.type == "BatchNorm":
                _check_statistics(
                    report, layer, trains, bool(plan.snapshot) or index in each.loaded
                )
            elif trains:
                _check_freezing(report, layer, len(each.weights[index]))
        if trains:
            _check_masks(report, each)
        elif plan.trains:
            _compare_transforms(report, layout.nets[0], each)


def _check_losses(report: Report, layout: NetLayout) -> None:
    net = layout.net
    for use in (use for use in label_uses(layout) if use.layer.type == "SoftmaxWithLoss"):
        writer = net.producer(use.layer.param.bottom[0], net.layers.index(use.layer))
        if writer is not None and net.layers[writer].type == "Softmax":
            report.add(
                "softmax-before-softmax-loss",
                use.layer.culprit("bottom"),
                f"It takes a softmax itself, and {net.layers[writer].name} has already taken one.",
                "Feed it the scores from before the Softmax layer.",
            )
        if use.classes == 1:
            report.add(
                "softmax-loss-with-one-output",
                use.layer.culprit(),
                "It gets one score for each label. The softmax of one score is always 1.",
                "Give it an output for each class, or use SigmoidCrossEntropyLoss.",
            )


def _check_mean(report: Report, layer: Layer) -> None:
    transform = layer.param.transform_param
    means = transform.mean_value
    if means and all(0 < mean <= 1 for mean in means) and 0 < transform.scale < _SCALED_PIXELS:
        report.add(
            "mean-given-after-scale",
            layer.culprit("transform_param.mean_value"),
            f"Caffe subtracts the mean before it scales, so {means[0]:g} centres nothing.",
            f"Give the mean in the stored units, here {means[0] / transform.scale:.0f}.",
            inferred=True,
        )


def _check_statistics(report: Report, layer: Layer, trains: bool, has_statistics: bool) -> None:
    settings = layer.param.batch_norm_param
    if "use_global_stats" not in (field.name for field, _ in settings.ListFields()):
        return
    culprit = layer.culprit("batch_norm_param.use_global_stats")
    fix = "Remove use_global_stats: Caffe then chooses by the phase."
    if trains and settings.use_global_stats and not has_statistics:
        cause = "It uses stored statistics, none were loaded, and it never gathers any."
        report.add("batchnorm-global-stats-in-training", culprit, cause, fix)
    elif not trains and not settings.use_global_stats:
        cause = "It normalises by each test batch, so a result depends on its neighbours."
        report.add("batchnorm-batch-stats-in-deploy", culprit, cause, fix)


def _check_freezing(report: Report, layer: Layer, blobs: int) -> None:
    specs = layer.param.param
    if 0 < len(specs) < blobs and not any(spec.lr_mult for spec in specs):
        report.add(
            "frozen-layer-bias-still-learns",
            layer.culprit("param"),
            f"It has {blobs} blobs of weights and freezes {len(specs)}, so the rest still learn.",
            "Give each blob a param block: lr_mult 0 to freeze it, or 1 if it is meant to learn.",
            inferred=True,
        )


def _check_masks(report: Report, layout: NetLayout) -> None:
    net = layout.net
    for use in label_uses(layout):
        if use.writer is None or use.top or use.pictures or len(layout.shapes[use.blob]) < 4:
            continue
        masks = net.layers[use.writer]
        if masks.is_source and layout.shapes[use.blob][3] > 1:
            for layer in (each for each in net.layers if each.param.transform_param.mirror):
                report.add(
                    "mirror-splits-picture-from-mask",
                    layer.culprit("transform_param.mirror"),
                    f"The masks come from a layer of their own, {masks.name}, and each data "
                    "layer draws its own flips, so half the masks do not fit their pictures.",
                    "Remove mirror, and flip each pair when the data is written.",
                )


def _scaling(layer: Layer) -> tuple[Any, ...]:
    transform = layer.param.transform_param
    return f"{transform.scale:.3g}", bool(transform.mean_file or any(transform.mean_value))


def _compare_transforms(report: Report, training: NetLayout, test: NetLayout) -> None:
    def feeds(layout: NetLayout) -> dict[str, Layer]:
        transforming = ("Data", "ImageData", "WindowData")
        return {x.param.top[0]: x for x in layout.net.layers if x.type in transforming}

    def described(layer: Layer) -> str:
        scale, centred = _scaling(layer)
        return f"scale {scale} and {'a' if centred else 'no'} mean"

    trained = feeds(training)
    for top, layer in feeds(test).items():
        if top in trained and _scaling(layer) != _scaling(trained[top]):
            report.add(
                "test-transform-differs",
                layer.culprit("transform_param"),
                f"It has {described(layer)}, and {trained[top].culprit()} has "
                f"{described(trained[top])}.",
                "Give both the same scale and mean.",
                inferred=True,
            )
