"""A challenge folder, on disk or in a zip."""

import filecmp
import re
import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path, PurePosixPath

import webencodings

from evaluator.core.archives import is_clutter, open_zip, refusing_damage
from evaluator.errors import ChallengeError, InputError, listing, quote
from evaluator.limits import TEXT_FILE_BYTES, in_mib, unpacked_limit
from evaluator.spec import Spec

TABLE_SUFFIXES = (".csv", ".csv.gz", ".parquet", ".csv.zip", ".zip")


class Folder:
    """The parts of a challenge folder. The solution is found here, and read by Challenge."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        if not (self.path / "challenge.toml").is_file():
            raise ChallengeError(
                f"There is no challenge.toml in {quote(self.path.name)}. A challenge folder holds "
                "challenge.toml and solution.csv, and may hold pages/ and data/."
            )
        self.spec = Spec.from_toml(_read_text(self.path / "challenge.toml"))
        solution = _find_table(self.path, "solution")
        if solution is None:
            raise ChallengeError(
                "The folder has no solution. Add solution.csv, solution.csv.gz or solution.parquet."
            )
        self.solution = solution
        self.pages = {
            page.stem: _read_text(page)
            for page in _files(self.path / "pages")
            if page.suffix == ".md"
        }
        self.data_files = _files(self.path / "data")
        for file in self.data_files:
            if filecmp.cmp(file, solution, shallow=False):
                raise ChallengeError(
                    f"{quote(file.name)} in data/ is the solution, and everything in data/ is "
                    "published. Remove it."
                )

    def data(self, name: str) -> Path | None:
        """The table of this name in data/, in whichever format it was saved."""
        return _find_table(self.path / "data", name)


def is_challenge(path: Path) -> bool:
    """Whether this is a folder or a zip of one, rather than a table."""
    if not path.is_file():
        return path.is_dir()
    try:
        with zipfile.ZipFile(path) as archive:
            return any(PurePosixPath(name).name == "challenge.toml" for name in archive.namelist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def find_data(folder: Path, name: str) -> Path | None:
    """A published table in a challenge folder, or in a folder of downloads."""
    return _find_table(folder / "data", name) or _find_table(folder, name)


def published_spec(folder: Path) -> Spec | None:
    """The spec in a folder that need not hold a solution."""
    path = folder / "challenge.toml"
    return Spec.from_toml(_read_text(path)) if path.is_file() else None


@contextmanager
def open_folder(source: str | PathLike[str]) -> Iterator[Folder]:
    """A folder, or a zip of one, which stays unpacked until the block ends."""
    with unpacked(source) as path:
        yield Folder(path)


@contextmanager
def unpacked(source: str | PathLike[str]) -> Iterator[Path]:
    """The directory that `source` is, or that it holds if it is a zip."""
    path = Path(source)
    if path.is_dir():
        yield path
        return
    if not path.is_file():
        raise ChallengeError(f"There is no folder or zip at {quote(path, 200)}.")
    with tempfile.TemporaryDirectory(prefix="sideband-") as scratch:
        root = Path(scratch) / "the zip"
        root.mkdir()
        try:
            _unzip(path, root)
        except InputError as error:
            raise ChallengeError(error.messages) from None
        while len(inside := list(root.iterdir())) == 1 and inside[0].is_dir():
            root = inside[0]
        yield root


def _unzip(path: Path, root: Path) -> None:
    with path.open("rb") as file, refusing_damage("zip"):
        if file.read(2) != b"PK":
            raise InputError("This is neither a folder nor a zip. Give the whole challenge folder.")
        archive, members = open_zip(file)
        # zipfile stops each member at its declared size, so the declarations can be trusted.
        size, limit = sum(m.file_size for m in members), unpacked_limit(path.stat().st_size)
        if size > limit:
            raise InputError(
                f"The zip unpacks to {in_mib(size)}, over the limit of {in_mib(limit)} for a zip "
                "of its size."
            )
        for member, target in [(member, root / _safe_path(member)) for member in members]:
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as packed, target.open("xb") as out:
                    shutil.copyfileobj(packed, out)
            except (FileExistsError, NotADirectoryError):
                raise InputError(f"The zip uses the name {quote(member.filename)} twice.") from None


def _safe_path(member: zipfile.ZipInfo) -> PurePosixPath:
    name = member.filename.replace("\\", "/")
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or ":" in name:
        raise InputError(f"The path {quote(name)} in the zip leads out of its folder.")
    if stat.S_ISLNK(member.external_attr >> 16):
        raise InputError(f"{quote(name)} in the zip is a link. Put the file itself there.")
    if not name.isprintable() or len(name.encode()) > 255:
        raise InputError(f"The name {quote(name)} in the zip is too long or unprintable.")
    return path


def _files(directory: Path) -> list[Path]:
    return sorted(
        path
        for path in directory.rglob("*")
        if path.is_file() and not any(map(is_clutter, path.relative_to(directory).parts))
    )


def _find_table(directory: Path, name: str) -> Path | None:
    found = [path for suffix in TABLE_SUFFIXES if (path := directory / (name + suffix)).is_file()]
    if len(found) > 1:
        raise ChallengeError(f"The folder has {listing([p.name for p in found])}. Keep only one.")
    return found[0] if found else None


def _read_text(path: Path) -> str:
    if path.stat().st_size > TEXT_FILE_BYTES:
        raise ChallengeError(f"{quote(path.name)} is over the limit of {in_mib(TEXT_FILE_BYTES)}.")
    text, _ = webencodings.decode(path.read_bytes(), "utf-8")
    if "\ufffd" in text or "\0" in text:
        raise ChallengeError(f"{quote(path.name)} is not UTF-8 text. Save it as UTF-8.")
    return re.sub(r"\r{0,2}\n|\r", "\n", text)
