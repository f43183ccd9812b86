"""Betas by Newton's method, and the greedy choice of which elementary distances get one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from faceodds_model.vectors import Flags, Floats, Integers

_NEWTON_STEPS = 50
_HALVINGS = 30
_CONVERGED = 1e-7


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise the weighted logistic loss of "different", plus ridge / 2 times the squared betas.

    `evidence` is (candidates, pairs). Only a `signed` candidate may have a negative beta: without
    one, nothing is closer to a face than the face itself.
    """

    evidence: Floats
    different: Flags
    weights: Floats
    ridge: float
    signed: Flags


@dataclass(frozen=True, eq=False)
class Fit:
    chosen: Integers
    intercept: float
    betas: Floats


def fit_betas(problem: Problem, chosen: Integers, start: Floats | None = None) -> Fit:
    """Projected Newton steps, halved while the loss rises. `start` leads with the intercept."""
    design = _design(problem, chosen)
    penalty = _penalty(problem, chosen)
    floor = np.where(np.append(True, problem.signed[chosen]), -np.inf, 0.0)
    signs = np.where(problem.different, -1.0, 1.0)

    def loss(betas: Floats) -> float:
        fit = problem.weights @ np.logaddexp(0, signs * (betas @ design))
        return float(fit + penalty @ betas**2 / 2)

    if start is None:
        share = np.average(problem.different, weights=problem.weights)
        start = np.append(np.log(share / (1 - share)), np.zeros(len(chosen)))
    betas, current = start, loss(start)
    for _ in range(_NEWTON_STEPS):
        residuals, curvature = _derivatives(problem, betas @ design)
        gradient = design @ residuals + penalty * betas
        free = (betas > floor) | (gradient < 0)
        step = np.zeros_like(betas)
        hessian = _hessian(design, curvature, penalty)[np.ix_(free, free)]
        step[free] = np.linalg.solve(hessian, gradient[free])
        if step @ gradient < _CONVERGED * current:
            break
        for halving in range(_HALVINGS):
            trial = np.maximum(betas - step / 2**halving, floor)
            if (reached := loss(trial)) < current:
                betas, current = trial, reached
                break
        else:
            break
    return Fit(chosen, float(betas[0]), betas[1:])


def select(problem: Problem, first: int | None = None, least_gain: float = 0) -> Iterator[Fit]:
    """Fits of 1, 2, ... candidates: each adds the one that promises the largest fall in loss.

    It ends when no candidate promises more than `least_gain`.
    """
    squares = problem.evidence**2
    if first is None:
        nothing = fit_betas(problem, np.empty(0, int))
        first = int(_predicted_gains(problem, nothing, squares).argmax())
    fit = fit_betas(problem, np.array([first]))
    while True:
        yield fit
        gains = _predicted_gains(problem, fit, squares)
        gains[fit.chosen] = 0
        if gains.max() <= least_gain:
            return
        chosen = np.append(fit.chosen, gains.argmax())
        fit = fit_betas(problem, chosen, np.concatenate([[fit.intercept], fit.betas, [0]]))


def _predicted_gains(problem: Problem, fit: Fit, squares: Floats) -> Floats:
    """One Newton step's fall in loss for each candidate, net of what the chosen ones explain."""
    design = _design(problem, fit.chosen)
    residuals, curvature = _derivatives(problem, np.append(fit.intercept, fit.betas) @ design)
    probes = np.vstack([residuals, design * curvature]).astype(problem.evidence.dtype)
    products = probes @ problem.evidence.T
    slopes, overlaps = products[0], products[1:]
    hessian = _hessian(design, curvature, _penalty(problem, fit.chosen))
    own = squares @ curvature.astype(squares.dtype)
    explained = (overlaps * np.linalg.solve(hessian, overlaps)).sum(axis=0)
    # The floor keeps single-precision rounding from making a duplicate look new.
    novel = np.maximum(own - explained, 1e-4 * own) + problem.ridge
    return np.where(problem.signed | (slopes < 0), slopes**2 / (2 * novel), 0)


def _design(problem: Problem, chosen: Integers) -> Floats:
    return np.vstack([np.ones(len(problem.different)), problem.evidence[chosen]])


def _penalty(problem: Problem, chosen: Integers) -> Floats:
    return np.append(0.0, np.full(len(chosen), problem.ridge))


def _derivatives(problem: Problem, log_odds: Floats) -> tuple[Floats, Floats]:
    chance = expit(log_odds)
    return problem.weights * (chance - problem.different), problem.weights * chance * (1 - chance)


def _hessian(design: Floats, curvature: Floats, penalty: Floats) -> Floats:
    rooted = design * np.sqrt(curvature)
    found: Floats = rooted @ rooted.T + np.diag(penalty + 1e-12)
    return found
