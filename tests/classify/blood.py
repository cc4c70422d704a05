from gateforest import Hierarchy

from tests.tables import stain

LEVELS = {
    "CD4 T": {"CD3": 400, "CD5": 150, "CD4": 60},
    "CD8 T": {"CD3": 350, "CD5": 150, "CD8": 50},
    "naive B": {"CD19": 300, "CD20": 200, "IgD": 40},
    "memory B": {"CD19": 300, "CD20": 200, "CD27": 40},
    "NK": {"CD56": 150, "CD16": 200},
}
HIERARCHY = Hierarchy.from_text("""
subsets:
  T:
    gate: CD3+ CD19-
    subsets: {CD4 T: CD4+ CD8-, CD8 T: CD8+ CD4-}
  B:
    gate: CD19+ CD3-
    subsets: {naive B: CD27-, memory B: CD27+}
  NK: CD56+ CD3- CD19-
""")


def blood(**arguments):
    return stain(dict(zip(LEVELS, (250, 150, 120, 80, 100), strict=True)), LEVELS, **arguments)
