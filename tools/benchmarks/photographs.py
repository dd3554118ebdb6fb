"""`train` and `identify`, with no options, on IMM's heads pasted into drawn scenes.

    python -m tools.benchmarks.photographs rates|background|speed

Heads are 90 to 900 pixels wide and tilted by up to 25°, in JPEGs of up to 12 megapixels. Each
person is trained in a scene of their own, and then met in other people's.
"""

import os
import sys
import tempfile
import time
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import hmmface_cli as hmmface
from hmmface_cli.preprocessing.detection import detect

SIZES = [(1000, 750), (1200, 1600), (2000, 1500), (4000, 3000)]
DRAWS = int(os.environ.get("DRAWS", 4))


def scene(random, width, height):
    """Patches of colour at several scales, and some boxes and discs in front of them."""
    picture = Image.new("RGB", (width, height))
    for cells, weight in [(3, 1), (12, 0.35), (80, 0.15)]:
        layer = Image.fromarray(random.integers(256, size=(cells, cells, 3), dtype=np.uint8))
        picture = Image.blend(picture, layer.resize(picture.size, Image.BILINEAR), weight)
    draw = ImageDraw.Draw(picture)
    for shape in [draw.rectangle, draw.ellipse] * 6:
        corner = random.uniform(-0.1, 0.9, 2) * picture.size
        far = corner + random.uniform(0.03, 0.4, 2) * picture.size
        shape([*corner, *far], tuple(random.integers(256, size=3)))
    return picture


@cache
def head(person, number):
    """The picture's head, with a soft oval edge."""
    path = Path(os.environ["HMMFACE_DATA"], "imm", f"{person + 1:02}_{number + 1:02}.jpg")
    rows = [
        line.split() for line in (path.parent / f"asf/{path.stem}.asf").read_text().splitlines()
    ]
    points = np.array([row[2:4] for row in rows if len(row) > 6 and row[0] != "#"], float) * (
        800,
        600,
    )
    (left, _), (right, chin) = points.min(axis=0), points.max(axis=0)
    width = right - left
    box = left - 0.15 * width, chin - 1.6 * width, right + 0.15 * width, chin + 0.1 * width
    picture = Image.open(path).crop(tuple(map(round, box))).convert("RGBA")
    mask = Image.new("L", picture.size)
    ImageDraw.Draw(mask).ellipse((6, 6, picture.width - 6, picture.height - 6), 255)
    picture.putalpha(mask.filter(ImageFilter.GaussianBlur(3)))
    return picture


def photograph(random, path, heads, room, size=None):
    """Save a scene with some (person, number) heads, each in its own column."""
    width, height = size or SIZES[random.integers(len(SIZES))]
    picture = scene(np.random.default_rng(room), width // 4, height // 4).resize((width, height))
    column = width // len(heads)
    for place, key in enumerate(heads):
        side = np.exp(
            random.uniform(np.log(max(90, width / 16)), np.log(min(column / 2, height / 3)))
        )
        face = head(*key).resize((round(side), round(side * 1.3)), Image.LANCZOS)
        face = face.rotate(random.uniform(-25, 25), Image.BICUBIC, expand=True)
        corner = (
            place * column + random.integers(column - face.width),
            random.integers(height - face.height),
        )
        picture.paste(face, corner, face)
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, quality=90)
    return path


def family(random, folder, people, each, **options):
    for person in people:
        for number in range(each):
            photograph(random, folder / f"{person}/{number}.jpg", [(person, number)], room=person)
    return hmmface.train(folder, **options)


def rates(folder, sizes=((4, 5), (3, 4), (1, 4)), **options):
    for size, each in sizes:
        outcomes = defaultdict(list)
        for seed in range(DRAWS):
            random = np.random.default_rng(seed)
            known = random.permutation(6)[:size].tolist()
            model = family(random, folder / f"{size}-{seed}", known, each, **options)
            for number in range(each, 10):
                order = random.permutation(6).tolist()
                for group in [*([person] for person in order), order[:3], order[3:]]:
                    heads, room = [(person, number) for person in group], random.choice(known)
                    path = photograph(random, folder / "probe.jpg", heads, room)
                    column = Image.open(path).width / len(group)
                    found = {
                        (m.box[0] + m.box[2]) // 2 // column: m.person
                        for m in model.identify(path)
                        if m.person
                    }
                    for place, person in enumerate(group):
                        kind = "alone" if len(group) == 1 else "in threes"
                        if person in known:
                            outcomes[f"known named, {kind}"].append(found.get(place) == str(person))
                        else:
                            outcomes[f"strangers named, {kind}"].append(place in found)
        print(
            f"{size} × {each}:",
            *(f"{key} {np.mean(outcomes[key]):.1%};" for key in sorted(outcomes)),
        )


def background(folder):
    """A family of three on LFW's people, and then newcomers from other cameras."""
    options = {"config": "wild", "background": "lfw"}
    rates(folder, [(3, 4)], **options)
    model = family(np.random.default_rng(0), folder / "family", range(3), 4, **options)
    for name in ("orl", "yale"):
        dataset, grown = hmmface.load_dataset(name, people=15), model
        people = [dataset.take(np.flatnonzero(dataset.labels == n)).images for n in range(15)]
        for count, own in enumerate(people[:8], 1):
            grown = grown.enroll(f"new {count}", own[:5])
            if count in (1, 3, 8):
                strangers = grown.identify([image for own in people[8:] for image in own])
                named = np.mean([bool(match.person) for match in strangers])
                print(f"{count} of {name}: strangers named {named:.1%}")
        right = [
            m.person == f"new {n}"
            for n, own in enumerate(people[:8], 1)
            for m in grown.identify(own[5:])
        ]
        print(f"{name}: known named {np.mean(right):.1%}")


def speed(folder):
    """Beside two floors, which decode each file and look for faces once."""
    random = np.random.default_rng(0)
    model = family(random, folder / "family", range(4), 4)
    heads = [[(n % 6, 4 + n % 6)] for n in range(100)]
    files = [
        photograph(random, folder / f"{n}.jpg", own, n, SIZES[-1]) for n, own in enumerate(heads)
    ]

    def floor(draft):
        for file in files:
            picture = Image.open(file)
            picture.draft("RGB", draft)
            detect(np.asarray(picture))

    seconds = {}
    for name, work in {
        "identify": lambda: model.identify(files),
        "decoding and detection": lambda: floor(SIZES[-1]),
        "the same, decoding at a quarter of the side": lambda: floor(SIZES[0]),
    }.items():
        started = time.process_time()
        work()
        seconds[name] = time.process_time() - started
        print(f"{name}: {seconds[name]:.1f} s; ours {seconds['identify'] / seconds[name]:.2f}×")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        {"rates": rates, "background": background, "speed": speed}[sys.argv[1]](Path(temporary))
