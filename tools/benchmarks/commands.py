"""Whole `hmmface` processes on one thread, from start to exit, beside a peer or a floor.

Name parts to run only those: start, first, presets, commands, inputs.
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
from tools.benchmarks.timing import best_seconds, report, seconds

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


def first_run():
    (floor,) = best_seconds(python("-c", TRIVIAL_KERNEL), rounds=3)
    for preset in ("paper", "gaussian", "embedded", "best"):
        line = f"eval --db orl -c {preset} -j 1"
        cold = min(seconds(hmmface(line, NUMBA_CACHE_DIR=f"{preset}{n}")) for n in range(2))
        report(f"First `eval -c {preset}`", cold, floor, "compiling a trivial kernel", floor=True)


def beside_the_floor(case, line, *pictures):
    times = best_seconds(hmmface(line), python("kernel.py", *pictures), rounds=3)
    report(case, *times, f"{LOADING} and drawing empty plots" if pictures else LOADING, floor=True)


def each_preset():
    for preset in presets():
        database = "cuhk" if preset.startswith("cross-") else "orl"
        beside_the_floor(f"`{preset}` on `{database}`", f"eval --db {database} -c {preset} -j 1")


def each_command():
    probe = "probes/s1/5.pgm"
    for line in [
        "train --db gallery -c paper -o paper.hmmface --force -j 1",
        "train --db gallery -c best -o best.hmmface --force -j 1",
        f"identify paper.hmmface {probe}",
        f"identify best.hmmface {probe}",
        f"verify best.hmmface s1 {probe}",
        "compare --db orl -c paper -c smoothed -j 1",
        "sweep symbols --db orl -j 1",
        f"segment head {probe}",
        "data check orl",
        "config show best",
    ]:
        beside_the_floor(_label(line), line)
    (floor,) = best_seconds(python("kernel.py"))
    for line in [f"enroll best.hmmface newcomer {probe}", "forget best.hmmface newcomer"]:
        report(_label(line), seconds(hmmface(line)), floor, LOADING, floor=True)
    for line, pictures in [
        (f"explain best.hmmface {probe} -o why.png --force", "why.png"),
        ("eval --db orl --out report --force -j 1", "report/*.[ps][nv]g"),
    ]:
        hmmface(line)()
        beside_the_floor(_label(line), line, *(path.suffix[1:] for path in Path().glob(pictures)))


def _label(line):
    return "`" + " ".join(word for word in line.split() if word not in ("--force", "-j", "1")) + "`"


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
        (floor,) = best_seconds(python("kernel.py"), rounds=3)
        for preset in ("paper", "best"):
            train = hmmface(f"train --db {gallery} -c {preset} -o new.hmmface --closed-set -j 1")
            identify = hmmface(f"identify new.hmmface {probes} --closed-set -j 1")
            ours = sum(best_seconds(train, identify, rounds=2))
            name = f"`train` and `identify` with `{preset}`: {case}"
            if peer < 2 * floor:
                report(name, ours, 2 * floor, f"{LOADING}, twice", floor=True)
            else:
                report(name, ours, peer, LBPH)


def main(names):
    parts = {
        "start": start,
        "first": first_run,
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
