"""Areas of adjoining cells, which have enough people for a test where single cells do not."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.linalg import null_space
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial import Delaunay, KDTree
from scipy.special import softmax

from mobility_core.arrays import Floats, Ints
from mobility_core.space.cells import Cells
from mobility_core.space.sphere import chord_to_km

OCEAN_KM = 2500
OVERLAP = 4  # how many neighbourhoods of one size a cell lies in, on average
COST_OF_SIZE = 2.0  # in log-likelihood, for each factor of e in an area's number of cells


def adjacency(vectors: Floats) -> csr_array:
    """The Gabriel graph of unit vectors: two adjoin if no other lies in the ball that they span.

    A link has the weight 1, or nearly 0 if it crosses an ocean.
    """
    middle = vectors.mean(axis=0) / np.linalg.norm(vectors.mean(axis=0))
    # The stereographic projection keeps circles, and so Delaunay's triangles.
    xy = vectors @ null_space([middle]) / (1 + vectors @ middle + 1e-9)[:, None]
    xy /= np.abs(xy).max() or 1
    # Noise separates equal positions, and four far corners let collinear points be triangulated.
    xy += np.random.default_rng(0).normal(0, 1e-6, xy.shape)
    corners = 10 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    starts, second = Delaunay(np.r_[xy, corners]).vertex_neighbor_vertices
    # Older SciPy finds spanning trees only with 32-bit indices.
    first = np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))
    second = second.astype(np.int32)
    first, second = (each[np.maximum(first, second) < len(xy)] for each in (first, second))
    length = np.linalg.norm(vectors[first] - vectors[second], axis=1) + 1e-12
    third = KDTree(vectors).query((vectors[first] + vectors[second]) / 2, [3])[0][:, 0]
    shape = len(xy), len(xy)
    links = csr_array((third > 0.505 * length, (first, second)), shape)
    tree = minimum_spanning_tree(csr_array((length, (first, second)), shape))  # keeps it connected
    weights = csr_array((np.where(chord_to_km(length) > OCEAN_KM, 1e-6, 1), (first, second)), shape)
    return (weights * (links + tree + tree.T > 0)).astype(np.float32)


def contiguous_parts(labels: Ints, adjacent: csr_array) -> Ints:
    """New labels from 0, equal only where equal labels adjoin over land."""
    first, second = (adjacent > 0.5).nonzero()
    same = labels[first] == labels[second]
    links = csr_array((same[same], (first[same], second[same])), adjacent.shape)
    return connected_components(links, directed=False)[1]


def smooth_labels(
    labels: Ints,
    log_likelihood: Floats | Callable[[Floats], Floats],
    adjacent: csr_array,
    cohesion: float,
    steps: int = 8,
) -> Ints:
    """Move places to the labels that suit them and their neighbours (a mean-field Potts model).

    `log_likelihood` is (places, labels), or a function from each place's chances to that.
    `cohesion` is what a place gains for each neighbour that shares its label.
    """
    chances = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    for _ in range(steps):
        own = log_likelihood(chances) if callable(log_likelihood) else log_likelihood
        chances += softmax(own + cohesion * (adjacent @ chances), axis=1)
        chances /= 2
    return chances.argmax(axis=1)


def neighbourhoods(cells: Cells, size: int) -> csr_array:
    """(areas, cells): overlapping groups of the `size` cells nearest to evenly spread centres."""
    if size == 1:
        return eye_array(len(cells), format="csr")
    tree = KDTree(cells.vectors)
    centres = tree.indices[:: max(size // OVERLAP, 1)]  # the tree orders the cells in space
    chords, nearest = tree.query(cells.vectors[centres], size)
    members = np.unique(np.sort(nearest[chord_to_km(chords[:, -1]) < OCEAN_KM]), axis=0)
    starts = np.arange(len(members) + 1) * size
    return csr_array((np.ones(members.size), members.ravel(), starts), (len(members), len(cells)))


def best_first(areas: csr_array, evidence: Floats, taken: Ints) -> Iterator[tuple[int, Ints]]:
    """Rows of `areas` with their cells, by their `evidence`, a log-likelihood ratio.

    A row is passed over if the caller has by then marked any of its cells as `taken`. An area must
    beat one within it clearly, or a single cell's finding would be credited to its neighbours too.
    """
    for row in np.argsort(COST_OF_SIZE * np.log(np.diff(areas.indptr)) - evidence, kind="stable"):
        cells = areas.indices[areas.indptr[row] : areas.indptr[row + 1]]
        if not taken[cells].any():
            yield int(row), cells
