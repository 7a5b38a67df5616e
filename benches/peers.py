"""Does one job with scikit-learn or scipy, for the table command to time.

    peers.py JOB COMPONENTS DIMENSIONS FRAMES REPEATS

Standard input brings native f32 arrays: means, covariances, frames, and 1 for each value that is
present. After them, each line asks for the job REPEATS times, and is answered with a line.
"""

import copy
import math
import sys
import warnings
from collections.abc import Callable

try:
    import numpy as np
    from numpy.typing import NDArray
    from scipy.sparse import csr_array
    from scipy.special import log_ndtr
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture
    from threadpoolctl import threadpool_limits
except ImportError as error:
    sys.exit(f"{error}: run `{sys.executable} -m pip install -r benches/requirements.txt`")

Floats = NDArray[np.float32]

FIT_PASSES = 20


def read(*shape: int) -> Floats:
    values = sys.stdin.buffer.read(4 * math.prod(shape))
    return np.frombuffer(values, np.float32).reshape(shape).copy()


def mixture(means: Floats, covariances: Floats) -> GaussianMixture:
    full = covariances.ndim == 3
    gmm = GaussianMixture(len(means), covariance_type="full" if full else "diag")
    gmm.weights_ = np.full(len(means), 1 / len(means), np.float32)
    gmm.means_, gmm.covariances_ = means, covariances
    gmm.precisions_cholesky_ = (
        np.linalg.inv(np.linalg.cholesky(covariances)).mT.copy() if full else covariances**-0.5
    )
    return gmm


def em_pass(gmm: GaussianMixture, frames: Floats) -> None:
    # The public `fit` would add a second expectation step.
    copy.copy(gmm)._m_step(frames, gmm._e_step(frames)[1])


def bounded_scorer(means: Floats, variances: Floats) -> Callable[[Floats, Floats], Floats]:
    """Present values go through one matrix product, and only the others through `log_ndtr`."""
    constants = means**2 / variances + np.log(2 * math.pi * variances)
    terms = np.hstack([-0.5 / variances, means / variances, -0.5 * constants]).T.copy()
    centres, scales = means.T.copy(), (variances**-0.5).T.copy()

    def score(frames: Floats, present: Floats) -> Floats:
        seen = frames * present
        joint = np.hstack([seen * seen, seen, present]) @ terms
        rows, columns = np.nonzero(present == 0)
        z = frames[rows, columns, None] - centres.take(columns, axis=0)
        z *= scales.take(columns, axis=0)
        starts = np.searchsorted(rows, np.arange(len(frames) + 1))
        by_frame = csr_array((np.ones(len(z), np.float32), np.arange(len(z)), starts))
        joint += by_frame @ log_ndtr(z, out=z)
        best = joint.max(axis=1)
        joint -= best[:, None]
        scores: Floats = best + np.log(np.exp(joint, out=joint).mean(axis=1))
        return scores

    return score


def prepare(job: str, components: int, dimensions: int, count: int) -> Callable[[], object]:
    shape = (components, dimensions)
    means = read(*shape)
    covariances = read(*shape, dimensions) if job == "score-full" else read(*shape)
    frames, present = read(count, dimensions), read(count, dimensions)
    gmm = mixture(means, covariances)
    match job:
        case "score" | "score-full":
            return lambda: gmm.score_samples(frames)
        case "score-bounded":
            score = bounded_scorer(means, covariances)
            return lambda: score(frames, present)
        case "bounds":
            z = ((frames - means[:, None]) / np.sqrt(covariances[:, None]))[:, present == 0]
            logs = np.empty_like(z)
            return lambda: log_ndtr(z, out=logs)
        case "em":
            return lambda: em_pass(gmm, frames)
        case "fit":
            warnings.simplefilter("ignore", ConvergenceWarning)
            gmm.set_params(init_params="k-means++", max_iter=FIT_PASSES, tol=0, random_state=0)
            return lambda: gmm.fit(frames)
    sys.exit(f"no job {job!r}")


def main() -> None:
    components, dimensions, count, repeats = map(int, sys.argv[2:])
    threadpool_limits(1)
    work = prepare(sys.argv[1], components, dimensions, count)
    for _ in sys.stdin.buffer:
        for _ in range(repeats):
            work()
        print(flush=True)


if __name__ == "__main__":
    main()
