"""Whole `hmmface` processes on one thread, from start to exit, beside a peer or a floor.

Name parts to run only those: first, evaluating, models, inputs.
"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from PIL import Image

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.datasets.catalogue import locate
from hmmface_cli.datasets.loading import load_dataset
from tools.benchmarks.timing import best_seconds, report, seconds, write_table

HERE = Path(__file__).resolve().parent
ONE_KERNEL = """
import atexit, gc, sys
# Loading SciPy, as numba otherwise does, or collecting garbage would raise this floor.
sys.modules["scipy"] = None
gc.disable()
atexit.register(gc.freeze)
import numba, numpy
@numba.njit(cache=True)
def total(values):
    return values.sum()
total(numpy.ones(3))
for suffix in sys.argv[1:]:
    from matplotlib.figure import Figure
    Figure().add_subplot().figure.savefig(f"empty.{suffix}", dpi=150)
"""
TRIVIAL_KERNEL = "import numba, numpy; numba.njit(lambda values: values.sum())(numpy.ones(3))"
LOADING = "loading a kernel"


def python(*arguments, **environment):
    """A function that runs Python."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"} | environment
    command = [sys.executable, *map(str, arguments)]
    return partial(subprocess.run, command, env=environment, capture_output=True, check=True)


def hmmface(line, **environment):
    return python("-m", "hmmface_cli", *line.split(), **environment)


def save(dataset, folder, indices, *, size=None, suffix="pgm"):
    for index in indices:
        path = Path(folder, dataset.people[dataset.labels[index]], f"{index}.{suffix}")
        path.parent.mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray(dataset.images[index])
        (picture.resize(size) if size else picture).save(path)


def first_run():
    """A first `eval` on ORL, with no kernel compiled."""
    (floor,) = best_seconds(python("-c", TRIVIAL_KERNEL), rounds=2)
    for preset in ("paper", "gaussian", "embedded", "best"):
        cold = seconds(hmmface(f"eval --db orl -c {preset} -j 1", NUMBA_CACHE_DIR=preset))
        report(f"`{preset}`", cold, floor, "compiling a trivial kernel", floor=True)


def label(line):
    return "`" + line.removesuffix(" -j 1").removesuffix(" --force") + "`"


def beside_the_floor(*lines):
    floor, *times = best_seconds(python("kernel.py"), *map(hmmface, lines), rounds=2)
    for line, spent in zip(lines, times, strict=True):
        report(label(line), spent, floor, LOADING, floor=True)


def beside_empty_plots(line, pictures):
    hmmface(line)()
    suffixes = [path.suffix[1:] for path in Path().glob(pictures)]
    times = best_seconds(hmmface(line), python("kernel.py", *suffixes), rounds=1)
    report(label(line), *times, f"{LOADING} and drawing empty plots", floor=True)


def evaluating():
    """Whole processes that evaluate."""
    peer = python(HERE / "hmmlearn_script.py", next(locate("orl").glob("*.zip")))
    times = best_seconds(hmmface("eval --db orl -j 1"), peer, rounds=2)
    report("`eval --db orl`", *times, "an hmmlearn script")
    times = best_seconds(hmmface("--help"), python("-c", "import typer, rich.console"))
    report("`--help`", *times, "importing Typer and Rich", floor=True)
    beside_the_floor(
        *(f"eval --db orl -c {preset} -j 1" for preset in ("eigenfaces", "embedded", "best")),
        "compare --db orl -c paper -c smoothed -j 1",
        "sweep symbols --db orl -j 1",
        "data check orl",
    )
    beside_empty_plots("eval --db orl --out report --force -j 1", "report/*.[ps][nv]g")


def models():
    """Whole processes that make or use a model of ORL."""
    probe = "s1/5.pgm"
    save(load_dataset("orl"), ".", [5])
    train = "train --db orl -c best -o best.hmmface --force -j 1"
    times = best_seconds(hmmface(train), hmmface("eval --db orl -c best -j 1"), rounds=3)
    report(label(train), *times, "`eval -c best`", floor=True)
    beside_the_floor(
        "train --db orl -c paper -o paper.hmmface --force -j 1",
        f"identify paper.hmmface {probe}",
        f"identify best.hmmface {probe}",
        f"verify best.hmmface s1 {probe}",
    )
    beside_empty_plots(f"explain best.hmmface {probe} -o why.png --force", "why.png")
    (floor,) = best_seconds(python("kernel.py"), rounds=2)
    for line in [f"enroll best.hmmface newcomer {probe}", "forget best.hmmface s2"]:
        report(label(line), seconds(hmmface(line)), floor, LOADING, floor=True)


def unusual_inputs():
    """`train` and `identify` on drawn faces, with `--closed-set` as the peer rejects nobody."""
    demo = load_dataset("demo", DatasetConfig(people=200, images=10))
    save(demo, "gallery", range(0, 400, 2))
    save(demo, "crowd", range(2000))
    save(demo, "tiny", range(400), size=(32, 32), suffix="png")
    for case, gallery, probes in [
        ("400 images of 32×32", "tiny", "tiny"),
        ("40 people, 2,000 probes", "gallery", "crowd"),
    ]:
        peer = seconds(python(HERE / "opencv_script.py", gallery, probes))
        for preset in ("paper", "best"):
            train = hmmface(
                f"train --db {gallery} -c {preset} -o new.hmmface --closed-set --force -j 1"
            )
            identify = hmmface(f"identify new.hmmface {probes} --closed-set -j 1")
            ours = sum(best_seconds(train, identify, rounds=1))
            report(f"`{preset}`: {case}", ours, peer, "an OpenCV LBPH script")


def main(names):
    parts = {
        "first": first_run,
        "evaluating": evaluating,
        "models": models,
        "inputs": unusual_inputs,
    }
    if "HMMFACE_DATA" in os.environ:
        os.environ["HMMFACE_DATA"] = str(Path(os.environ["HMMFACE_DATA"]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("kernel.py").write_text(ONE_KERNEL)
        for name in names or parts:
            write_table(f"commands {name}", parts[name])


if __name__ == "__main__":
    main(sys.argv[1:])
