"""From a challenge folder to a challenge. A folder that is refused changes nothing."""

import hashlib
from pathlib import Path

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from challenge import storage
from challenge.errors import ConflictError
from challenge.models import Challenge, DataFile, Job, Page, Scoring
from challenge.services.jobs import request_job
from challenge.services.log import record_act
from evaluator.folder import Folder, open_folder
from evaluator.spec import Spec


def import_challenge(source: Path, by: User | None) -> Challenge:
    """Create an audited draft from a folder or its zip. Raises InputError if it is broken."""
    from evaluator.audit import audit_folder  # Imports scikit-learn, which pages do not need.

    with open_folder(source) as folder:
        spec = folder.spec
        exists = ConflictError(f"A challenge with the slug {spec.slug} exists. Choose another.")
        if Challenge.objects.filter(slug=spec.slug).exists():
            raise exists
        scoring = draft_scoring(spec, folder.solution)
        audit = audit_folder(folder).to_dict()
        files = [_store_data_file(path, folder) for path in folder.data_files]
        try:
            with transaction.atomic():
                challenge = Challenge.objects.create(
                    slug=spec.slug,
                    title=spec.title,
                    summary=spec.summary,
                    audit=audit,
                    **spec.rules.model_dump(),
                )
                _furnish(challenge, folder, scoring, files)
                if by:
                    challenge.organisers.add(by)
                record_act(challenge, by, "Imported the challenge")
        except IntegrityError:
            raise exists from None
    return challenge


def draft_scoring(spec: Spec, solution: Path) -> Scoring:
    """An unsaved scoring with its solution stored. Raises InputError if it could not judge."""
    from evaluator.scoring import Challenge as Judge  # Imports pyarrow, which pages do not need.

    description = Judge(spec, solution).describe()
    with solution.open("rb") as file:
        stored = storage.store("solutions", file)
    return Scoring(
        spec=spec.to_dict(), solution=stored, solution_name=solution.name, description=description
    )


def _store_data_file(path: Path, folder: Folder) -> DataFile:
    with path.open("rb") as file:
        return DataFile(
            name=path.relative_to(folder.path / "data").as_posix(),
            size=path.stat().st_size,
            sha256=hashlib.file_digest(file, "sha256").hexdigest(),
            file=storage.store("data", file),
        )


def _furnish(challenge: Challenge, folder: Folder, scoring: Scoring, files: list[DataFile]) -> None:
    scoring.challenge, scoring.number = challenge, 1
    scoring.save()
    challenge.live_scoring = scoring
    challenge.save(update_fields=["live_scoring"])
    challenge.data_files.add(*files, bulk=False)
    Page.objects.bulk_create(
        Page(challenge=challenge, name=name, text=text) for name, text in folder.pages.items()
    )
    if folder.data("training"):
        request_job(challenge, Job.Kind.EXPLORE)
