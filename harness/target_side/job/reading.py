"""Tasks that ask how Caffe reads a job's text."""

import caffe

from .session import enter, tell

MYPY = False
if MYPY:
    from typing import Any


def parse(task):
    # type: (dict[str, Any]) -> None
    """The file is one that Caffe stops on before it sets up a layer. The answer is the log."""
    enter("reading")
    if task["is_solver"]:
        caffe.get_solver(task["file"])
    else:
        caffe.Net(task["file"], caffe.TEST)


def select_layers(task):
    # type: (dict[str, Any]) -> None
    """The nets that the solver makes, and the layers that their states let in."""
    enter("reading the solver")
    solver = caffe.get_solver(task["solver"])
    tell(nets=[list(net._layer_names) for net in [solver.net] + list(solver.test_nets)])
