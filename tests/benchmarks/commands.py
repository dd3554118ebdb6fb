"""Whole `hmmface` processes on one thread, from start to exit, beside a peer or a floor.

Name parts to run only those: start, presets, commands, inputs.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.config.presets import presets
from hmmface_cli.datasets.catalogue import locate
from hmmface_cli.datasets.loading import load_dataset
from tests.benchmarks.timing import best_seconds, report, seconds

HERE = Path(__file__).resolve().parent
ONE_KERNEL = """
import numba, numpy
@numba.njit(cache=True)
def total(values):
    return values.sum()
total(numpy.ones(3))
"""
LOADING = "loading one cached kernel"
LBPH = "an OpenCV LBPH script"


def python(*arguments, **environment):
    """A function that runs Python and returns its peak memory in MB."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"} | environment

    def run():
        command = [sys.executable, *map(str, arguments)]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(command, stdout=quiet, stderr=quiet, env=environment) as child:
            _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, command
        return usage.ru_maxrss / 1024

    return run


def hmmface(line, **environment):
    return python("-m", "hmmface_cli", *line.split(), **environment)


def save(dataset, folder, indices, *, size=None, suffix="pgm"):
    for index in indices:
        path = Path(folder, dataset.people[dataset.labels[index]], f"{index}.{suffix}")
        path.parent.mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray(dataset.images[index])
        (picture.resize(size) if size else picture).save(path)


def start():
    ours = hmmface("eval --db orl -j 1")
    peer = python(HERE / "hmmlearn_script.py", next(locate("orl").glob("*.zip")))
    report(
        f"`eval --db orl`, in {ours():.0f} MB",
        *best_seconds(ours, peer, rounds=2),
        "an hmmlearn script",
    )
    times = best_seconds(hmmface("--help"), python("-c", "import typer, rich.console"))
    report("`--help`", *times, "importing Typer and Rich", floor=True)
    for preset in ("paper", "best"):
        cold = seconds(hmmface(f"eval --db orl -c {preset} -j 1", NUMBA_CACHE_DIR=f"cold-{preset}"))
        print(f"| First `eval -c {preset}`, which compiles | {cold * 1e3:,.0f} ms | | | |")


def each_preset():
    peer, floor = best_seconds(
        python(HERE / "opencv_script.py", "gallery", "probes"), python("kernel.py"), rounds=2
    )
    for preset in presets():
        (ours,) = best_seconds(hmmface(f"eval --db orl -c {preset} -j 1"), rounds=2)
        if ours / floor <= 1.5:
            report(f"`eval -c {preset}`", ours, floor, LOADING, floor=True)
        else:
            report(f"`eval -c {preset}`", ours, peer, LBPH)


def each_command():
    probe = "probes/s1/5.pgm"
    (floor,) = best_seconds(python("kernel.py"))
    for line in [
        "train --db gallery -c paper -o paper.hmmface --force -j 1",
        "train --db gallery -c best -o best.hmmface --force -j 1",
        f"identify paper.hmmface {probe}",
        f"identify best.hmmface {probe}",
        f"verify best.hmmface s1 {probe}",
        f"explain best.hmmface {probe} -o why.png --force",
        "compare --db orl -c paper -c smoothed -j 1",
        "sweep symbols --db orl -j 1",
        "eval --db orl --out report --force -j 1",
        f"segment head {probe}",
        "data check orl",
        "config show best",
    ]:
        (ours,) = best_seconds(hmmface(line), rounds=2)
        report(
            f"`{line.replace(' --force', '').replace(' -j 1', '')}`",
            ours,
            floor,
            LOADING,
            floor=True,
        )
    for line in [f"enroll best.hmmface newcomer {probe}", "forget best.hmmface newcomer"]:
        report(f"`{line}`", seconds(hmmface(line)), floor, LOADING, floor=True)


def unusual_inputs():
    demo = load_dataset("demo", DatasetConfig.model_validate({"people": 1000, "images": 10}))
    save(demo, "crowd", range(10_000))
    save(demo, "tiny", range(400), size=(32, 32), suffix="png")
    save(demo, "huge", range(30), size=(3000, 4000), suffix="jpg")
    save(demo, "three", range(30))
    for case, gallery, probes in [
        ("3 people", "three", "three"),
        ("400 images of 32×32", "tiny", "tiny"),
        ("30 JPEGs of 12 megapixels", "huge", "huge"),
        ("10,000 probes", "gallery", "crowd"),
    ]:
        peer = seconds(python(HERE / "opencv_script.py", gallery, probes))
        (floor,) = best_seconds(python("kernel.py"), rounds=1)
        for preset in ("paper", "best"):
            train = hmmface(f"train --db {gallery} -c {preset} -o new.hmmface --force -j 1")
            ours = seconds(train) + seconds(hmmface(f"identify new.hmmface {probes} -j 1"))
            name = f"`train` and `identify` with `{preset}`: {case}"
            if peer < 2 * floor:
                report(name, ours, 2 * floor, f"{LOADING}, twice", floor=True)
            report(name, ours, peer, LBPH)


def main(names):
    parts = {
        "start": start,
        "presets": each_preset,
        "commands": each_command,
        "inputs": unusual_inputs,
    }
    orl = load_dataset("orl")
    if "HMMFACE_DATA" in os.environ:
        os.environ["HMMFACE_DATA"] = str(Path(os.environ["HMMFACE_DATA"]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("kernel.py").write_text(ONE_KERNEL)
        save(orl, "gallery", [index for index in range(400) if index % 10 < 5])
        save(orl, "probes", [index for index in range(400) if index % 10 >= 5])
        for name in names or parts:
            parts[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
