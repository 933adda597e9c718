"""What the solvers and their rate policies are meant to compute."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...layers.record import Array, Draw

Solver = dict[str, Any]  # the fields of its prototxt
State = dict[str, Array]  # what it remembers of one blob; a missing entry is 0
Rule = Callable[[Array, float, State, Solver, int], Array]

POLICIES: dict[str, Callable[[Solver, int], float]] = {
    "fixed": lambda s, step: 1,
    "step": lambda s, step: s["gamma"] ** (step // s["stepsize"]),
    "multistep": lambda s, step: s["gamma"] ** sum(step >= value for value in s["stepvalue"]),
    "exp": lambda s, step: s["gamma"] ** step,
    "inv": lambda s, step: (1 + s["gamma"] * step) ** -s["power"],
    "poly": lambda s, step: (1 - step / s["max_iter"]) ** s["power"],
    "sigmoid": lambda s, step: 1 / (1 + np.exp(-s["gamma"] * (step - s["stepsize"]))),
}


def _mixed(state: State, name: str, kept: float, added: Array) -> Array:
    state[name] = kept * state.get(name, 0) + added
    return state[name]


def _sgd(g: Array, rate: float, state: State, s: Solver, step: int) -> Array:
    return _mixed(state, "velocity", s.get("momentum", 0), rate * g)


def _nesterov(g: Array, rate: float, state: State, s: Solver, step: int) -> Array:
    return rate * g + s.get("momentum", 0) * _sgd(g, rate, state, s, step)


def _adagrad(g: Array, rate: float, state: State, s: Solver, step: int) -> Array:
    return rate * g / (np.sqrt(_mixed(state, "squares", 1, g**2)) + s["delta"])


def _rmsprop(g: Array, rate: float, state: State, s: Solver, step: int) -> Array:
    squares = _mixed(state, "squares", s["rms_decay"], (1 - s["rms_decay"]) * g**2)
    return rate * g / (np.sqrt(squares) + s["delta"])


def _adadelta(g: Array, rate: float, state: State, s: Solver, step: int) -> Array:
    kept = s.get("momentum", 0)
    squares = _mixed(state, "squares", kept, (1 - kept) * g**2)
    move = g * np.sqrt((state.get("moves", 0) + s["delta"]) / (squares + s["delta"]))
    _mixed(state, "moves", kept, (1 - kept) * move**2)
    return rate * move


def _adam(g: Array, rate: float, state: State, s: Solver, step: int) -> Array:
    first, second = s.get("momentum", 0), s.get("momentum2", 0.999)
    mean = _mixed(state, "mean", first, (1 - first) * g)
    squares = _mixed(state, "squares", second, (1 - second) * g**2)
    unbiased = np.sqrt(1 - second ** (step + 1)) / (1 - first ** (step + 1))
    return rate * unbiased * mean / (np.sqrt(squares) + s["delta"])


RULES: dict[str, Rule] = {
    "SGD": _sgd,
    "Nesterov": _nesterov,
    "AdaGrad": _adagrad,
    "RMSProp": _rmsprop,
    "AdaDelta": _adadelta,
    "Adam": _adam,
}


def draw_solver(draw: Draw, kind: str) -> Solver:
    """Decay and delta are far above their usual sizes, so that a mistake in their use shows."""
    solver: Solver = {
        "type": kind,
        "max_iter": draw.pick(1, 3, 4),
        "lr_policy": draw.pick(*POLICIES),
    }
    solver |= {"base_lr": draw.pick(0.01, 0.03), "gamma": draw.pick(0.5, 0.8), "power": 1.5}
    solver |= {"stepsize": draw.pick(2, 1), "stepvalue": draw.pick([1], [1, 3], [2, 3])}
    solver |= draw.some(weight_decay=(0.1,), regularization_type=("L1", "L2"))
    solver |= draw.some(iter_size=(2, 3), clip_gradients=(0.5, 1000.0))
    if kind not in ("AdaGrad", "RMSProp"):  # which refuse it
        solver |= draw.some(momentum=(0.9, 0.5))
    solver |= {"delta": draw.pick(0.1, 0.01)} if kind not in ("SGD", "Nesterov") else {}
    solver |= {"rms_decay": draw.pick(0.9, 0.5)} if kind == "RMSProp" else {}
    return solver | (draw.some(momentum2=(0.9,)) if kind == "Adam" else {})


class Descent:
    """Takes steps. `multipliers` has the lr_mult and decay_mult of each blob that learns."""

    def __init__(self, solver: Solver, multipliers: dict[str, tuple[float, float]]) -> None:
        self._solver, self._multipliers = solver, multipliers
        self._states: dict[str, State] = {name: {} for name in multipliers}

    def moves(self, weights: State, gradients: State, step: int) -> State:
        """`gradients` are the mean over the iter_size passes. A move is to be subtracted."""
        solver, moves = self._solver, {}
        rule, is_l1 = RULES[solver["type"]], solver.get("regularization_type") == "L1"
        norm = np.sqrt(sum(np.sum(gradients[name] ** 2) for name in self._multipliers))
        clipped = min(1, solver.get("clip_gradients", np.inf) / max(norm, 1e-30))
        rate = solver["base_lr"] * POLICIES[solver["lr_policy"]](solver, step)
        for name, (rate_share, decay_share) in self._multipliers.items():
            pull = np.sign(weights[name]) if is_l1 else weights[name]
            g = clipped * gradients[name] + solver.get("weight_decay", 0) * decay_share * pull
            moves[name] = rule(g, rate * rate_share, self._states[name], solver, step)
        return moves
