"""The filter's algebra. Nothing here knows about vehicles."""

from controller.jit import kernel
from controller.state import BELIEFS, MOVING, State


@kernel
def propagate(state: State) -> None:
    """P ← F·P·Fᵀ, where F is the identity plus state.jacobian in its first rows."""
    covariance, jacobian, product = state.covariance, state.jacobian, state.product
    for row in range(MOVING):
        for column in range(BELIEFS):
            product[row, column] = 0.0
        for inner in range(BELIEFS):
            weight = jacobian[row, inner]
            if weight != 0:
                for column in range(BELIEFS):
                    product[row, column] += weight * covariance[inner, column]
    for row in range(MOVING):
        for column in range(row, BELIEFS):
            change = product[row, column]
            if column < MOVING:
                change += product[column, row]
                for inner in range(BELIEFS):
                    change += product[row, inner] * jacobian[column, inner]
            covariance[row, column] += change
            covariance[column, row] = covariance[row, column]


@kernel
def new_measurement(state: State) -> None:
    state.sensitivity[:] = 0.0


@kernel
def residual_variance(state: State, noise_variance: float) -> float:
    """H·P·Hᵀ + R for the row H in state.sensitivity. It leaves P·Hᵀ in state.gain for `fuse`."""
    covariance, sensitivity, gain = state.covariance, state.sensitivity, state.gain
    gain[:] = 0.0
    for row in range(BELIEFS):
        weight = sensitivity[row]
        if weight != 0:
            for column in range(BELIEFS):
                gain[column] += weight * covariance[row, column]
    variance = noise_variance
    for row in range(BELIEFS):
        variance += sensitivity[row] * gain[row]
    return variance


@kernel
def fuse(state: State, residual: float, variance: float, frozen: int) -> None:
    """Take in one measurement. Beliefs whose bit is set in `frozen` stay as they are.

    A frozen belief keeps its variance and its correlations (a Schmidt filter), so what is not
    known of it still shows in the uncertainty of the position.
    """
    covariance, gain = state.covariance, state.gain
    weight = 1 / variance
    for row in range(BELIEFS):
        if frozen >> row & 1:
            for column in range(BELIEFS):
                if not frozen >> column & 1:
                    covariance[row, column] -= gain[row] * gain[column] * weight
        else:
            state.belief[row] += gain[row] * weight * residual
            for column in range(BELIEFS):
                covariance[row, column] -= gain[row] * gain[column] * weight


@kernel
def set_belief(state: State, index: int, value: float, sigma: float) -> None:
    """Start one belief afresh, unrelated to the others."""
    for other in range(BELIEFS):
        state.covariance[index, other] = state.covariance[other, index] = 0.0
    state.belief[index] = value
    state.covariance[index, index] = sigma**2


@kernel
def loosen(state: State, index: int, variance: float, max_sigma: float) -> None:
    """Let a belief drift, up to a ceiling: unobserved for hours, it is no worse than unknown."""
    if state.covariance[index, index] < max_sigma**2:
        state.covariance[index, index] += variance
