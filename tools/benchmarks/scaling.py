"""Time and memory on `demo` at 40, 400 and 4,000 people of ten images each.

Each row comes from processes of its own, on one thread. Times are CPU times, and training includes
calibration. Presets may be given as arguments.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import hmmface_cli as hmmface

PRESETS = ("paper", "best")
SIZES = (40, 400, 4000)
IMAGES = 10


def seconds(work):
    started = time.process_time()
    result = work()
    return time.process_time() - started, result


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6  # Linux counts in KiB.


def load_kernels(preset):
    hmmface.train(hmmface.load_dataset("demo", people=5, images=2), preset)


def training(preset, people, path):
    load_kernels(preset)
    dataset = hmmface.load_dataset("demo", people=people, images=IMAGES)
    spent, model = seconds(lambda: hmmface.train(dataset, preset))
    hmmface.save_model(model, path)
    return spent, peak_megabytes()


def recognition(path):
    probes = hmmface.load_dataset("demo", people=20, images=IMAGES, seed=1).images
    model = hmmface.load_model(path)
    alone = min(seconds(lambda: model.identify(probes[:1]))[0] for _ in range(5))
    return alone, seconds(lambda: model.identify(probes))[0] / len(probes), peak_megabytes()


def in_new_process(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def main(presets):
    print(
        "| Preset | People | Training | For each image | Peak memory | File "
        "| One probe | Each of 200 probes | Peak memory |\n|---|" + "--:|" * 8
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scaling.hmmface")
        for preset in presets:
            in_new_process(load_kernels, preset)  # A first compilation would count as memory.
        for preset, people in product(presets, SIZES):
            spent, peak = in_new_process(training, preset, people, path)
            alone, each, probing_peak = in_new_process(recognition, path)
            print(
                f"| `{preset}` | {people:,} | {spent:.2f} s"
                f" | {1e3 * spent / people / IMAGES:.2f} ms | {peak:,.0f} MB"
                f" | {path.stat().st_size / 1e6:.1f} MB | {1e3 * alone:.2f} ms"
                f" | {1e3 * each:.2f} ms | {probing_peak:,.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:] or PRESETS)
