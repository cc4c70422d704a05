"""Which labels to trust: `evidence` that can fail, `verdicts` from it, and the few `findings` that matter."""

from .faults import Trained
from .findings import announce, findings, trust_table, worst
from .verdicts import JudgedSplit, judge_set_aside
