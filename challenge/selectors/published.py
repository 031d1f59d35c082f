"""The files that a challenge hands to its participants."""

import hashlib
from dataclasses import dataclass

from django.http import Http404

from challenge.errors import NotAllowedError
from challenge.models import Challenge
from challenge.selectors.access import Viewer
from challenge.selectors.folders import spec_of
from evaluator.baselines.starter import starter_kit


@dataclass(frozen=True)
class PublishedFile:
    """Its name is its path in a participant's folder. It is stored, or made from the spec."""

    name: str
    size: int
    sha256: str
    stored: str = ""
    content: bytes = b""


def published_files(challenge: Challenge) -> list[PublishedFile]:
    spec = spec_of(challenge)
    files = [
        PublishedFile(f"data/{file.name}", file.size, file.sha256, stored=str(file.file))
        for file in challenge.data_files.all()
    ]
    made = {"challenge.toml": spec.to_toml().encode()}
    if any(file.name.startswith("data/training.") for file in files):
        made["starter.py"] = starter_kit(spec).encode()
    return files + [
        PublishedFile(name, len(content), hashlib.sha256(content).hexdigest(), content=content)
        for name, content in made.items()
    ]


def downloadable_files(viewer: Viewer) -> list[PublishedFile]:
    if not viewer.may_download_data:
        raise NotAllowedError("The data is for those who have joined, once the challenge opens.")
    return published_files(viewer.challenge)


def downloadable_file(viewer: Viewer, name: str) -> PublishedFile:
    for file in downloadable_files(viewer):
        if file.name == name:
            return file
    raise Http404
