"""A complete sampler, as an example: this file and one `SamplerSpec` are all that it takes."""

import numpy as np

from prospect_sampling._base.execution import execution_context
from prospect_sampling._base.results import Selection
from prospect_sampling._inputs.distance_options import DistanceOptions
from prospect_sampling._linalg.feature_space import compute_global_h


def most_extreme(
    X, k, *, pc=0.95, center=True, scale=False, exclude=None, workers=None, progress=None
):
    """Select the rows with the largest global H."""
    with execution_context(workers, progress):
        options = DistanceOptions("euclid", pc, center, scale)
        samples = options.validate_samples(X, exclude)
        count = samples.resolve_k(k, 1)
        feature_space = options.fit_whitened_space(samples)
        model = np.argsort(-compute_global_h(feature_space.scores), kind="stable")[:count]
        return samples.build_result(
            Selection,
            model,
            feature_space,
            function="most_extreme",
            arguments={"k": count, **options.get_pca_arguments()},
        )
