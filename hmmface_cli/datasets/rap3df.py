"""RAP3DF: each person in six poses, taken at once in colour, near infrared and depth."""

import json
from collections.abc import Sequence
from functools import partial

import numpy as np

from hmmface_cli.config.dataset import DatasetConfig
from hmmface_cli.core.errors import InputError
from hmmface_cli.datasets.listing import Item, Listing
from hmmface_cli.io.folders import Entry
from hmmface_cli.io.images import Source

INDEX = "database.json"
POSES = ("front", "burned", "down", "left", "right", "up")
KEYS = {"visible": "rgb", "infrared": "ir_data_with_bg", "depth": "depth_data_with_bg"}
"""Where the index has each modality's file."""
ROWS, COLUMNS = 149, 119


def rap3df_index(entries: Sequence[Entry]) -> Entry | None:
    """Return the index of RAP3DF's second version, if these are its files."""
    homes = {entry.parts[:-2] for entry in entries if entry.parts[-1].startswith("ir_bgRm_")}
    indices = (each for each in entries if each.parts[-1] == INDEX and each.parts[:-1] in homes)
    return max(indices, key=lambda index: index.parts, default=None)


def rap3df_listing(index: Entry, entries: Sequence[Entry], config: DatasetConfig) -> Listing:
    """Return the first capture of each pose, in the two modalities that the config names."""
    names = _modalities(config)
    files = {each.parts[-2:]: each for each in entries if each.parts[:-2] == index.parts[:-1]}
    try:
        paths = [
            (person, pose, modality, capture[KEYS[name]].split("/")[-1])
            for person, poses in json.loads(index.read()).items()
            if isinstance(poses, dict)
            for pose in POSES
            for capture in (poses.get(pose) or [])[:1]
            for modality, name in enumerate(names)
        ]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{index.address}: not RAP3DF's index, or damaged") from error
    present, items = {parts[0] for parts in files}, []
    for person, pose, modality, file in paths:
        if entry := files.get((person, file)):
            read = entry.read if names[modality] == "visible" else partial(_as_pgm, entry)
            name = f"{names[modality]}/{person}/{pose}"
            items.append(Item(person, name, Source(entry.address, read), pose, modality))
        elif person in present:
            raise InputError(f"{index.address}: lists {person}/{file}, which is missing")
    return Listing(items, modality_names=names, gallery_condition="front", faces_only=True)


def _modalities(config: DatasetConfig) -> tuple[str, str]:
    """Return the gallery's and the probes'. By default they are the first two that are free."""
    gallery, probe = (name and name.casefold() for name in (config.gallery, config.probe))
    for key, name in (("gallery", gallery), ("probe", probe)):
        if name and name not in KEYS:
            raise InputError(f"dataset.{key}: RAP3DF has {', '.join(KEYS)}, and no {name}")
    gallery = gallery or next(name for name in KEYS if name != probe)
    if gallery == probe:
        raise InputError(f"dataset.gallery and dataset.probe are both {gallery}")
    return gallery, probe or ("visible" if gallery == "infrared" else "infrared")


def _as_pgm(entry: Entry) -> bytes:
    """Return a raw file, which has two bytes a pixel for levels under 256, as an image file."""
    content = entry.read()
    if len(content) != 2 * ROWS * COLUMNS:
        raise InputError(f"{entry.address}: damaged: not {COLUMNS}×{ROWS} pixels of two bytes")
    levels = np.frombuffer(content, "<u2").clip(0, 255).astype(np.uint8)
    return f"P5 {COLUMNS} {ROWS} 255\n".encode() + levels.tobytes()
