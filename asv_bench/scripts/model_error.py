"""Measure the PLS error that each sampler gives, relative to random selections of the same size.

The data files must be in the directory of the file that the environment variable NIRSOIL names.
The script prints the table of docs/choosing.md.
"""

import numpy as np

from prospect_sampling._samplers.registry import SAMPLERS, get_count_sampler_names

from ..benchmarks import model_error
from ..benchmarks.model_error import FIRST_REPORTING_SEED, SELECTION_SIZES
from .results import BenchmarkRun

REPEAT_COUNT = 20
TINY_REPEAT_COUNT = 2
#: Each sampler is also compared with this one, on the same splits.
REFERENCE_SAMPLER = "naes"
#: These sizes are also compared with random selections that are twice as large.
DOUBLED_SIZES = SELECTION_SIZES[:2]
BASELINE_SIZES = sorted({*SELECTION_SIZES, *(2 * k for k in DOUBLED_SIZES)})


def summarize_ratios(log_ratios):
    """Return the geometric mean ratio, and its standard error over the repeats on axis 0."""
    repeat_means = log_ratios.reshape(len(log_ratios), -1).mean(axis=1)
    ratio = np.exp(repeat_means.mean())
    standard_error = ratio * repeat_means.std(ddof=1) / np.sqrt(len(repeat_means))
    return {"ratio": round(float(ratio), 4), "standard_error": round(float(standard_error), 4)}


def make_record(name, problems, baseline, log_rmse):
    """Summarize one sampler. The arrays have the shape (repeats, problems, sizes)."""

    def get_baseline(sizes):
        return baseline[..., [BASELINE_SIZES.index(k) for k in sizes]]

    log_ratios = log_rmse[name] - get_baseline(SELECTION_SIZES)
    doubled_baseline = get_baseline([2 * k for k in DOUBLED_SIZES])
    dataset_names = np.array([problem.name.split()[0] for problem in problems])
    return {
        "options": model_error.get_sampler_options(name),
        "uses_response": SAMPLERS[name].requires_y,
        "repeat_count": len(baseline),
        "problem_count": len(problems),
        "to_random": summarize_ratios(log_ratios),
        f"to_{REFERENCE_SAMPLER}": summarize_ratios(log_rmse[name] - log_rmse[REFERENCE_SAMPLER]),
        "to_random_of_twice_the_size": summarize_ratios(
            log_rmse[name][..., : len(DOUBLED_SIZES)] - doubled_baseline
        ),
        "by_size": {
            str(k): summarize_ratios(log_ratios[..., index])
            for index, k in enumerate(SELECTION_SIZES)
        },
        "by_dataset": {
            dataset_name: summarize_ratios(log_ratios[:, dataset_names == dataset_name])
            for dataset_name in dict.fromkeys(dataset_names.tolist())
        },
    }


def format_table(records):
    """Format the records as a Markdown table, from the lowest error to the highest."""
    dataset_names = list(next(iter(records.values()))["by_dataset"])
    headers = ["Call", "All", *(f"k={k}" for k in SELECTION_SIZES)]
    headers += [name.capitalize() for name in dataset_names]
    rows = [headers, ["---"] * len(headers)]
    for name in sorted(records, key=lambda name: records[name]["to_random"]["ratio"]):
        record = records[name]
        arguments = ["y"] if record["uses_response"] else []
        arguments += [f"{key}={value}" for key, value in record["options"].items()]
        parts = [*record["by_size"].values(), *record["by_dataset"].values()]
        overall = "{ratio:.3f} ± {standard_error:.3f}".format(**record["to_random"])
        call = f"`{name}({', '.join(arguments)})`"
        rows.append([call, overall, *(f"{part['ratio']:.2f}" for part in parts)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main():
    run = BenchmarkRun("model_error", __doc__)
    names = [name for name in get_count_sampler_names() if run.is_requested("model error", name)]
    if not names:
        return
    if run.is_tiny:
        problems = model_error.make_synthetic_problems()[:1]
        repeat_count = TINY_REPEAT_COUNT
    else:
        problems = model_error.load_problems()
        repeat_count = REPEAT_COUNT
    seeds = range(FIRST_REPORTING_SEED, FIRST_REPORTING_SEED + repeat_count)
    baseline, log_rmse = model_error.measure_log_rmse(
        {*names, REFERENCE_SAMPLER}, problems, seeds, BASELINE_SIZES
    )

    records = {name: make_record(name, problems, baseline, log_rmse) for name in names}
    for name, record in records.items():
        run.save_record(name, record)
    print(format_table(records))


if __name__ == "__main__":
    main()
