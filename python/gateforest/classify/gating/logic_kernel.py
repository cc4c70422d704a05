"""The compiled chance of passing gates, which are written as steps on a stack."""

import numpy as np

from ...compiled import compiled
from .logic import ALL, NOT, TERM

ABREAST = 256


@compiled
def chances(steps: np.ndarray, gates: int, states: np.ndarray) -> np.ndarray:
    """Gates by cells. `states` is terms by cells, and the terms are taken as independent."""
    passing, stack = np.empty((gates, states.shape[1])), np.empty((2 * len(steps) + 1, ABREAST))
    for start in range(0, states.shape[1], ABREAST):
        cells, top = min(ABREAST, states.shape[1] - start), 0
        for step in range(len(steps)):
            kind, number, taken = steps[step, 0], steps[step, 1], steps[step, 2]
            top -= taken
            own = stack[top]
            if kind == TERM:
                state = states[number, start : start + cells]
                for cell in range(cells):
                    own[cell] = state[cell]
            elif kind == NOT:
                for cell in range(cells):
                    own[cell] = 1 - own[cell]
            elif kind == ALL:
                for term in stack[top + 1 : top + taken]:
                    for cell in range(cells):
                        own[cell] *= term[cell]
            else:
                at_least = stack[top + taken : top + taken + number + 1]
                at_least[:] = 0
                at_least[0] = 1
                for term in stack[top : top + taken]:
                    for count in range(number, 0, -1):
                        more, fewer = at_least[count], at_least[count - 1]
                        for cell in range(cells):
                            more[cell] += (fewer[cell] - more[cell]) * term[cell]
                for cell in range(cells):
                    own[cell] = at_least[number, cell]
            top += 1
        for gate in range(gates):
            for cell in range(cells):
                passing[gate, start + cell] = stack[gate, cell]
    return passing
