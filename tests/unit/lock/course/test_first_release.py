"""The answers are those of gpulab 0.1."""

import pytest
from support.course_files import SAMPLES

from gpulab.lock.course.first_release import read_as_first_release
from gpulab.settings import EnvSettings


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("chan.yml", {"conda": ["pyg", "samtools", "scipy>=1.11"]}),
        ("dup.yml", {"conda": ["tqdm"]}),
        (
            "export-2022.yml",
            {"conda": ["blas=1.0", "numpy=1.21.5", "vs2015_runtime=14.27.29016"], "channels": ["defaults"]},
        ),
        ("inc-both.txt", {"constraints": ["tabulate==0.9.0"]}),
        ("utf16.txt", {"wheels": ["matplotlib==3.9.2", "pandas==2.2.3"]}),
        ("torch-line.txt", {}),
        ("index-and-pkg.txt", {}),
        ("conda-list-export.txt", None),
        ("gone.txt", None),
    ],
)
def test_a_file(name, answer):
    assert read_as_first_release(EnvSettings(packages_file=name), SAMPLES) == answer


def test_the_settings_kept_their_torch(tmp_path):
    env = EnvSettings(packages=["Torch >= 2", "a_b"], conda_packages=["python=3.9"])
    assert read_as_first_release(env, tmp_path) == {"wheels": ["a-b", "torch>=2"], "conda": ["python=3.9"]}
