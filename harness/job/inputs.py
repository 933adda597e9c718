"""The files that a plan gives Caffe, each with what it should be. All are held to their limits."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from ..data import limits
from ..data.dataset import Unreadable
from ..data.lists import list_lines
from ..finding import Culprit
from ..observed.files import Role
from .files import learned_net
from .model import Layer, Net, Plan, texts
from .request import JobRequest


@dataclass(frozen=True)
class Input:
    name: str  # as the job gives it
    role: Role
    culprit: Culprit  # where it does so
    reader: tuple[Net, Layer] | None = None  # the data layer

    @property
    def is_list(self) -> bool:
        return self.role in ("image list", "hdf5 list")


def inputs_of(request: JobRequest, plan: Plan) -> Iterator[Input]:
    for name in plan.weights:
        yield Input(name, "weights", Culprit(flag="--weights", file=name))
    if plan.snapshot:
        culprit = Culprit(flag="--snapshot", file=plan.snapshot)
        yield Input(plan.snapshot, "snapshot", culprit)
        if model := learned_net(request.resolve(plan.snapshot)):
            yield Input(model, "weights", culprit)
    for net in plan.nets:
        for layer in (layer for layer in net.layers if layer.is_source):
            roles: dict[str, Role | None] = {
                f"{own}.source": layer.record.reads for own in layer.record.params
            }
            for dotted, owner, field in texts(layer.param):
                role = "mean" if field == "mean_file" else roles.get(dotted)
                if role:
                    yield Input(getattr(owner, field), role, layer.culprit(dotted), (net, layer))


def require_within_limits(request: JobRequest, plan: Plan) -> None:
    for each in inputs_of(request, plan):
        path = request.resolve(each.name)
        if each.is_list:
            with suppress(Unreadable):  # Caffe will say why
                for _ in list_lines(path, each.role):
                    pass
        elif each.role != "database" and not each.name.endswith(".h5"):
            limits.require_file_within(path, limits.WEIGHTS_BYTES, "binary protobuf", each.role)
