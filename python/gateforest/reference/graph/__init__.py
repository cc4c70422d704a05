"""Embeddings, nearest neighbours and the graphs between cells. Call these inside `repeatable`."""

from ...threads import repeatable
from .embedding import CHROMATIN_NAMES, embed
from .graphs import distance_graph, fuzzy_graph, neighbour_graph, shared_graph
from .wnn import DEFAULT_K, WeightedNeighbours, side_by_side, weighted_neighbours
