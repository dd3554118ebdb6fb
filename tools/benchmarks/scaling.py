"""Time and memory on `demo` at 10, 100 and 1,000 people.

Each row comes from processes of its own, on one thread. Times are CPU times, and training includes
calibration.
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path

from threadpoolctl import threadpool_limits

import hmmface_cli as hmmface
from tools.benchmarks.tables import print_row
from tools.benchmarks.timing import rounded, shown, write_table

PRESETS = ("paper", "best")
SIZES = (10, 100, 1000)
IMAGES = 5
COLUMNS = (
    "Preset",
    "People",
    "Training",
    "Its peak",
    "File",
    "One probe",
    "Each of 100",
    "Their peak",
)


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


def one_thread():
    threadpool_limits(1)


def in_new_process(work, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn"), one_thread) as pool:
        return pool.submit(work, *arguments).result()


def rows():
    """Processor time and peak memory on `demo`, with five images of each person."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scaling.hmmface")
        for preset in PRESETS:
            in_new_process(load_kernels, preset)  # A first compilation would count as memory.
        for preset, people in product(PRESETS, SIZES):
            spent, peak = in_new_process(training, preset, people, path)
            alone, each, probing_peak = in_new_process(recognition, path)
            peak, size, probing_peak = (
                f"{rounded(value)} MB" for value in (peak, path.stat().st_size / 1e6, probing_peak)
            )
            cells = shown(spent), peak, size, shown(alone), shown(each), probing_peak
            print_row(f"`{preset}`", f"{people:,}", *cells)


if __name__ == "__main__":
    write_table("scaling", rows, COLUMNS)
