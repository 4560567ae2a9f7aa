"""The package as users get it: installed in a new environment, and run away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.typing.check import check_types

pytestmark = pytest.mark.install

ROOT = Path(__file__).parent.parent
# Root writes through permission bits unless it gives up this capability.
OBEY_PERMISSIONS = (
    ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []
)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, timeout=900, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def wheel(folder):
    # The wheel is built from the source archive, so a file missing from either is missed here.
    run(sys.executable, "-m", "build", "--outdir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    return built


def git_url(folder):
    """A repository of the working tree, so that changes are tested before they are committed."""
    shutil.copytree(ROOT / "aether", folder / "aether")
    for file in filter(Path.is_file, ROOT.iterdir()):
        if file.name != ".git":
            shutil.copy(file, folder)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message=test")
    return f"git+{folder.as_uri()}"


@pytest.fixture(scope="module", params=[wheel, git_url])
def venv(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", request.param(tmp_path_factory.mktemp("source")))
    yield folder
    shutil.rmtree(folder)


def as_user(home):
    """Options that leave a command only HOME and its own install folder as places for a cache."""
    return {"cwd": home, "env": {"HOME": str(home), "PATH": os.environ["PATH"], "PYTHONUTF8": "1"}}


def compiled_kernels(folder):
    return list(folder.rglob("*.kernel"))


def test_the_installed_package_is_typed_and_complete(venv, tmp_path):
    found = run(venv / "bin/python", "-c", "import aether; print(aether.__path__[0])", **as_user(tmp_path))
    installed = Path(found.stdout.strip())
    assert installed.is_relative_to(venv)

    def files(package):
        paths = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
        return {path.relative_to(package).as_posix() for path in paths}

    assert "py.typed" in files(installed)
    assert files(installed) == files(ROOT / "aether")


def test_a_strict_user_of_the_installed_package_gets_precise_types(venv, tmp_path):
    run(venv / "bin/python", "-m", "pip", "install", "hypothesis")
    check_types(venv / "bin/python", tmp_path, tmp_path / "cache")


def test_the_demo_runs_with_and_without_a_place_to_write(venv, tmp_path):
    # Read-only comes first, while there is no cache to load.
    run("chmod", "-R", "a-w", venv, tmp_path)
    try:
        for folder in (tmp_path, next(venv.glob("lib/*/site-packages/aether"))):
            touch = subprocess.run(
                [*OBEY_PERMISSIONS, "touch", folder / "x"], capture_output=True, check=False
            )
            assert touch.returncode != 0, f"{folder} is still writable"
        read_only = run(*OBEY_PERMISSIONS, venv / "bin/aether", "demo", **as_user(tmp_path))
    finally:
        run("chmod", "-R", "u+w", venv, tmp_path)
    assert not compiled_kernels(venv)

    writable = run(venv / "bin/aether", "demo", **as_user(tmp_path))
    assert compiled_kernels(venv), "the demo kept no compiled kernel, so the read-only run showed nothing"
    assert read_only.stdout.strip()
    assert (read_only.stdout, read_only.stderr) == (writable.stdout, "")
