"""Whether the job trains at all: its solver takes steps, and its net can learn from them."""

from ....job.layout import Layout, NetLayout
from ....job.model import Plan
from ....job.report import Report
from ....observed.job import BadSetting, NothingToLearn


def check_schedule(report: Report, plan: Plan, layout: Layout) -> None:
    def refuse(field: str, value: str, so: str, fix: str) -> None:
        report.add(BadSetting(field), plan.solver_culprit(field), f"{field} is {value}, {so}.", fix)

    solver = plan.solver
    if plan.snapshot and solver.max_iter <= layout.iteration:
        value = f"{solver.max_iter:,} and the snapshot is at iteration {layout.iteration:,}"
        fix = "Set max_iter to the iteration at which training should end."
        refuse("max_iter", value, "so Caffe takes no step", fix)
    if solver.momentum >= 1:
        fix = "Set a momentum below 1, such as 0.9."
        refuse("momentum", f"{solver.momentum:g}", "so earlier updates never fade", fix)
    if solver.base_lr <= 0:
        fix = "Set a positive base_lr. AdaDelta wants 1."
        refuse("base_lr", f"{solver.base_lr:g}", "so no step lowers the loss", fix)


def can_learn(report: Report, layout: NetLayout) -> bool:
    """Reports a training net that has no data, no loss or nothing to move."""
    net = layout.net
    sources = [layer for layer in net.layers if layer.is_source]
    if all(layer.role == "input" for layer in sources):
        report.add(
            NothingToLearn(sources[0].param if sources else None, "data"),
            sources[0].culprit() if sources else net.document.culprit("input"),
            "The training net has no data layer, so `caffe train` feeds it only zeros.",
        )
        return False
    if not layout.has_loss:
        read = net.read_blobs
        ends = [layer for layer in net.layers if set(layer.param.top) - read and layer.param.bottom]
        last = next((each for each in ends if each.role == "python"), net.layers[-1])
        report.add(
            NothingToLearn(last.param, "loss"),
            last.culprit("loss_weight"),
            "No layer of the training net has a loss weight, so the loss is 0 and nothing is "
            "learned. Only Caffe's own loss layers have one by default.",
            "Set loss_weight: 1 on the layer that computes the loss, or add a loss layer.",
        )
        return False
    weighted = [n for n, own in enumerate(layout.weights) if own]
    if not any(map(layout.learning_blobs, weighted)):
        top = net.layers[weighted[-1]] if weighted else None
        report.add(
            NothingToLearn(top and top.param, "weights"),
            top.culprit("param.lr_mult") if top else net.document.culprit(),
            "The training net has no weight with an lr_mult above 0, so nothing is learned.",
            "Let at least the last layer learn.",
        )
        return False
    return True
