"""What on_pc/survey.ps1 is asked, and what it answers."""

import base64
import hashlib
import json
import ntpath
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from typing import Annotated, Any, NamedTuple

from packaging.utils import canonicalize_name
from pydantic import BaseModel, ConfigDict, Field, Json, TypeAdapter, ValidationError, model_validator

from gpulab.base.frozen import Frozen
from gpulab.base.windows_paths import is_inside, same_path
from gpulab.diagnosis.lesson_survey import FoundLesson
from gpulab.diagnosis.own_files import JobState, KeptPath, Record, Stored
from gpulab.language import tr
from gpulab.on_pc import texts

ENVIRONMENT_KEY = r"SYSTEM\CurrentControlSet\Control\Session Manager\Environment"
_VC_KEY = r"Microsoft\VisualStudio\14.0\VC\Runtimes\x64"
_UNINSTALL_KEY = r"SOFTWARE\Microsoft\Windows\CurrentVersion\Uninstall"


class ValueName(NamedTuple):
    key: str
    name: str


REGISTRY_VALUES = {
    "vc_runtime": ValueName(rf"SOFTWARE\Wow6432Node\{_VC_KEY}", "Version"),
    "vc_runtime_64": ValueName(rf"SOFTWARE\{_VC_KEY}", "Version"),
    "long_paths": ValueName(r"SYSTEM\CurrentControlSet\Control\FileSystem", "LongPathsEnabled"),
    "no_driver_updates": ValueName(
        r"SOFTWARE\Policies\Microsoft\Windows\WindowsUpdate", "ExcludeWUDriversInQualityUpdate"
    ),
    "driver_package": ValueName(
        rf"{_UNINSTALL_KEY}\{{B2FE1952-0186-46C3-BAEC-A80AA35AC5B8}}_Display.Driver", "DisplayVersion"
    ),
    "shell_memory_mb": ValueName(r"SOFTWARE\Policies\Microsoft\Windows\WinRM\Service\WinRS", "MaxMemoryPerShellMB"),
    "smart_app_control": ValueName(r"SYSTEM\CurrentControlSet\Control\CI\Policy", "VerifiedAndReputablePolicyState"),
}
TOOLKIT_CORE = (r"include\cuda_runtime.h", r"lib\x64\cudart.lib")
TOOLKIT_OPTIONAL = {
    **{
        f"{name}_dev": rf"lib\x64\{name}.lib" for name in ("cublas", "cufft", "curand", "cusolver", "cusparse", "nvrtc")
    },
    "demo_suite": r"extras\demo_suite\deviceQuery.exe",
    "visual_studio_integration": r"extras\visual_studio_integration",
}
CUDNN_FOLDERS = ("bin", r"bin\x64", "include", "lib", r"lib\x64")
CONDA_PARTS = ("python.exe", r"Scripts\conda.exe", r"condabin\conda.bat")
# Of conda and of each env: what its Python starts from. Their ACLs are read, and those of its .pth files.
PYTHON_PARTS = (
    *("python.exe", "Lib", r"Lib\site-packages", r"Library\bin", "DLLs", "Scripts", r"Scripts\conda.exe"),
    *(rf"Lib\site-packages\{name}" for name in ("sitecustomize.py", "conda", "pip", "torch", r"torch\lib")),
)
ENV_FILES = (
    r"Lib\site-packages\gpulab.pth",
    r"gpulab\personal_env.py",
    r"gpulab\personal_env.json",
    r"gpulab\constraints.txt",
)
# Only in an env that needs them.
MODEL_FINDER_FILES = (r"Lib\site-packages\gpulab_models.py", r"Lib\site-packages\gpulab_models.pth")
JUPYTER_OPENER = r"gpulab\open_jupyter.py"
# What a folder of PYTHONPATH must not hold. `encodings` is a sign of another Python's library.
PYTHON_MODULES = ("torch", "torchvision", "numpy", "encodings")
SETX_LIMIT = 1024
# A process's id and type in nvidia-smi's table, which alone gives the type. For .NET and Python.
PROCESS_ROW = r"^\|[^|]*?\s([0-9]+)\s+([CGMO](?:\+[CGMO])*)\s.*"
_PYTHON = re.compile(r"pythonw?[0-9.]*\.exe", re.IGNORECASE)
_VERSION = r"[0-9]{1,6}\.[0-9]{1,6}"


def nvidia_version(windows_version: str) -> str | None:
    """Windows' 32.0.15.8228 is NVIDIA's 582.28."""
    match = re.fullmatch(r"[0-9]+\.[0-9]+\.[0-9]*([0-9])\.([0-9]{1,4})", windows_version)
    if not match:
        return None
    digits = match[1] + match[2].zfill(4)
    return f"{digits[:3]}.{digits[3:]}"


class Folders(Frozen):
    windows: str
    program_files: str
    program_data: str
    profile: str | None = None
    home: str  # gpulab's scripts, records and backups
    work: str
    conda: str
    start_menu: str
    env_root: str | None = None  # holds `envs`, where conda's own folder is not the user's to write

    @property
    def above_envs(self) -> str:
        return self.env_root or self.conda

    @property
    def set_aside(self) -> str:
        """Beside gpulab's own folder, which a removal deletes."""
        return f"{self.home}-set-aside"

    @property
    def scratch(self) -> str:
        return rf"{self.work}\temp\gpulab"

    @property
    def sharing(self) -> str:
        return rf"{self.work}\sharing"

    @property
    def models(self) -> str:
        return rf"{self.work}\models"

    def seal(self, key: str) -> str:
        return rf"{self.home}\lesson\{key}.seal"

    def record(self, record: Record) -> str:
        return rf"{self.home}\records\{record.key}.json"

    def env(self, name: str) -> str:
        return rf"{self.above_envs}\envs\{name}"

    def toolkit(self, series: str) -> str:
        return rf"{self.program_files}\NVIDIA GPU Computing Toolkit\CUDA\v{series}"


class System(Frozen):
    name: str = ""
    build: int = 0
    edition: int = 0
    boot_time: str = ""
    notebook: bool = False
    memory_kb: int = 0
    page_file_kb: int = 0
    page_file_managed: bool = True
    console_user: str | None = None


class Device(Frozen):
    id: str
    compatible_ids: list[str] = []
    name: str | None = None
    problem: int = 0  # Device Manager's code
    driver_version: str | None = None
    driver_maker: str | None = None

    @property
    def pci_id(self) -> str | None:
        """None unless this is a display device: the same vendor id covers HDMI audio and USB-C."""
        match = re.match(r"PCI\\VEN_10DE&DEV_([0-9A-F]{4})", self.id.upper())
        is_display = any("CC_03" in compatible.upper() for compatible in self.compatible_ids)
        return f"10de:{match[1].lower()}" if match and is_display else None

    @property
    def driver(self) -> str | None:
        return nvidia_version(self.driver_version or "") if "NVIDIA" in (self.driver_maker or "").upper() else None


class NvidiaSmi(Frozen):
    cards: str = ""
    processes: str = ""
    types: list[str] = []  # "2056 C+G": the process computes (C), draws (G) or may do both

    @property
    def driver(self) -> str | None:
        match = re.search(rf"^0x[0-9A-Fa-f]{{8}}, ({_VERSION})\b", self.cards, re.MULTILINE)
        return match[1] if match else None

    def lists(self, pci_id: str) -> bool:
        return f"0x{pci_id[5:]}10de" in self.cards.lower()

    def capability(self, pci_id: str) -> str | None:
        match = re.search(rf"^0x{pci_id[5:]}10de, [^,\n]*, ({_VERSION})", self.cards, re.MULTILINE | re.IGNORECASE)
        return match[1] if match else None

    @property
    def programs(self) -> list[tuple[str, str]]:
        """Each one's path, and its type if that is known."""
        types = dict(each.partition(" ")[::2] for each in self.types)
        rows = re.findall(r"^([0-9]+), (.+?)\s*$", self.processes, re.MULTILINE)
        return [(path, types.get(number, "")) for number, path in rows]


class Activity(Frozen):
    users: list[str] = []
    programs: list[str] = []


class Disk(Frozen):
    drive: str
    free: int


class Variable(Frozen):
    name: str
    stored: Stored | None = None


class PathFolder(Frozen):
    path: str
    exists: bool = True
    trusted: bool = False  # only administrators can change it
    nvcc: bool = False
    zlib_machine: int | None = None  # the PE machine type of its zlibwapi.dll
    openssl: list[str] = []


class UserPath(Frozen):
    """The PATH of a user who is logged on, if it is long enough to have been cut."""

    profile: str
    value: str
    missing: list[str] = []  # its entries on local drives that are no folder


class PythonPathFolder(Frozen):
    path: str
    modules: list[str] = []  # those of PYTHON_MODULES that it holds


class InstalledToolkit(Frozen):
    root: str
    trusted: bool = True  # else its nvcc was not run
    nvcc: str = ""
    parts: list[str] = []
    cudnn_defines: list[str] = []
    cudnn_files: list[str] = []  # "bin\\cudnn64_9.dll <size>"

    @property
    def nvcc_version(self) -> str | None:
        match = re.search(rf"release {_VERSION}, V({_VERSION}\.[0-9]{{1,6}})", self.nvcc)
        return match[1] if match else None

    @property
    def cudnn_version(self) -> str | None:
        defines = dict(re.findall(r"CUDNN_(\w+)\s+([0-9]{1,6})", "\n".join(self.cudnn_defines)))
        parts = [defines.get(name, "") for name in ("MAJOR", "MINOR", "PATCHLEVEL")]
        return ".".join(parts) if all(parts) else None


def _assigned(name: str, source: str | None) -> str | None:
    match = re.search(rf"""^{name}\b[^=\n]*=\s*['"]([\w.+-]+)['"]""", source or "", re.MULTILINE)
    return match[1] if match else None


class InstalledEnv(Frozen):
    prefix: str
    python: bool = False
    sealed: bool = False  # gpulab has built it: see on_pc/keeping.ps1
    conda_records: list[str] = []  # "python-3.12.1-h2628c8c_1_cpython.json"
    wheels: list[str] = []  # "torch-2.14.1+cu126.dist-info"
    pip_wheels: list[str] = []  # those of them that pip put there
    eggs: list[str] = []  # "torch-1.5.0-py3.7.egg-info", and conda's dist-info folders that list no files
    torch_version: str | None = None  # the text of torch/version.py
    torchvision_version: str | None = None
    torch_cudnn: list[str] = []
    openmp: list[str] = []

    @cached_property
    def conda_packages(self) -> dict[str, tuple[str, str]]:
        """name -> (version, build)"""
        parts = (record.removesuffix(".json").rsplit("-", 2) for record in self.conda_records)
        return {part[0]: (part[1], part[2]) for part in parts if len(part) == 3}

    @cached_property
    def wheel_versions(self) -> dict[str, list[str]]:
        """name -> versions; more than one after a careless upgrade"""
        versions: dict[str, list[str]] = {}
        for folder in self.wheels:
            name, _, version = folder.removesuffix(".dist-info").rpartition("-")
            versions.setdefault(canonicalize_name(name), []).append(version)
        return versions

    @property
    def pip_installed(self) -> set[str]:
        return {canonicalize_name(folder.partition("-")[0]) for folder in self.pip_wheels}

    def versions_of_project(self, name: str) -> list[str]:
        """By its name on PyPI, whoever installed it. An egg may give none."""
        eggs = (re.sub(r"\.(egg|dist)-info$", "-", egg).split("-") for egg in self.eggs)
        return self.wheel_versions.get(name) or [parts[1] for parts in eggs if canonicalize_name(parts[0]) == name]

    def version_of(self, package: str) -> str | None:
        if package in self.wheel_versions:
            return self.wheel_versions[package][0]
        return self.conda_packages[package][0] if package in self.conda_packages else None

    @property
    def python_version(self) -> str | None:
        """Major and minor, by conda's record or by the folder's name that python.org's installer gives."""
        match = re.match(r"([0-9])\.([0-9]{1,2})\b", self.version_of("python") or "")
        match = match or re.search(r"\\Python(3)([0-9]{1,2})$", self.prefix, re.IGNORECASE)
        return f"{match[1]}.{match[2]}" if match else None

    @property
    def torch(self) -> str | None:
        return _assigned("__version__", self.torch_version)

    @property
    def torch_cuda(self) -> str | None:
        """None for a CPU build. Old releases give the toolkit's full version, "10.0.130"."""
        match = re.match(_VERSION, _assigned("cuda", self.torch_version) or "")
        return match[0] if match else None

    @property
    def torchvision(self) -> str | None:
        return _assigned("__version__", self.torchvision_version)


class InstalledConda(Frozen):
    entries: list[str] = []
    parts: list[str] = []
    records: list[str] = []
    envs: list[InstalledEnv] = []

    @property
    def version(self) -> str | None:
        matches = (re.fullmatch(r"conda-([0-9][^-]*)-[^-]+\.json", record) for record in self.records)
        return next((match[1] for match in matches if match), None)


class TextFile(Frozen):
    path: str
    text: str = ""


class SmallFile(Frozen):
    path: str
    base64: str = ""

    @cached_property
    def content(self) -> bytes:
        return base64.b64decode(self.base64)

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


class Others(Frozen):
    condas: list[str] = []
    envs: list[InstalledEnv] = []
    user_site_torches: list[str] = []
    condarcs: list[TextFile] = []


class Acl(Frozen):
    path: str
    sddl: str
    link: bool = False
    empty: bool = False  # a folder with nothing in it


class Ours(Frozen):
    present: bool = False
    job_running: bool = False
    # A file that cannot be read stays text, and counts as missing.
    jobs: list[Annotated[Json[JobState] | str, Field(union_mode="left_to_right")]] = []
    records: list[Annotated[Json[Record] | str, Field(union_mode="left_to_right")]] = []
    journals: list[str] = []
    half_built: list[str] = []  # the envs among them whose place holds an unfinished build
    set_aside: list[str] = []
    kept_path: Annotated[Json[KeptPath] | str | None, Field(union_mode="left_to_right")] = None
    working: list[str] = []
    downloads: list[str] = []

    @property
    def interrupted_builds(self) -> list[str]:
        """By the names of their envs."""
        return [journal.removesuffix(".json") for journal in self.journals]


@lru_cache(maxsize=64)
def _section(name: str, text: str) -> Any:
    """A lab's PCs agree in most sections, and then share one parsed copy. Nobody may change it."""
    return _section_type(name).validate_python(json.loads(text))


@cache
def _section_type(name: str) -> TypeAdapter[Any]:
    annotation: Any = Survey.model_fields[name].annotation
    return TypeAdapter(annotation)


def prepare_reading() -> None:
    for name in Survey.model_fields:
        _section_type(name)


class Survey(BaseModel):
    """A section that is named in `unknown` holds its empty default, which must not be judged."""

    model_config = ConfigDict(frozen=True)

    folders: Folders
    unknown: dict[str, str] = {}
    system: System = System()
    elevated: bool = False
    devices: list[Device] = []
    nvidia_smi: NvidiaSmi = NvidiaSmi()
    activity: Activity = Activity()
    disks: list[Disk] = []
    macs: list[str] = []
    services: list[str] = []
    write_filter: bool = False
    scanners: list[str | None] = []
    winrm_allow_from: list[str] = []
    registry: dict[str, Stored | None] = {}
    variables: list[Variable] = []
    path_folders: list[PathFolder] = []
    path_backups: list[TextFile] = []
    user_paths: list[UserPath] = []
    python_path: list[PythonPathFolder] = []
    toolkits: list[InstalledToolkit] = []
    host_compiler: list[str] = []
    conda: InstalledConda = InstalledConda()
    others: Others = Others()
    acls: list[Acl] = []
    files: list[SmallFile] = []
    lesson: FoundLesson = FoundLesson()
    ours: Ours = Ours()

    @model_validator(mode="wrap")
    @classmethod
    def _sections_fail_alone(cls, data: Any, handler: Any) -> Any:
        if not isinstance(data, dict):
            return handler(data)
        sections = {"folders": data["folders"]} if "folders" in data else {}
        for name in (cls.model_fields.keys() & data.keys()) - {"folders"}:
            with suppress(ValidationError):
                sections[name] = _section(name, json.dumps(data[name]))
        unreadable = [name for name in cls.model_fields if name not in (*sections, "folders", "unknown")]
        unknown = dict.fromkeys(unreadable, tr("its answer could not be read"))
        unknown |= {name: texts.worded(why) for name, why in sections.get("unknown", {}).items()}
        return handler(sections | {"unknown": unknown})

    def with_sections_of(self, earlier: "Survey", names: Sequence[str]) -> "Survey":
        unknown = {name: why for name, why in self.unknown.items() if name not in names}
        return self.model_copy(update={name: getattr(earlier, name) for name in names} | {"unknown": unknown})

    def had_no_job_since(self, earlier: "Survey") -> bool:
        same = (self.ours.jobs, self.system.boot_time) == (earlier.ours.jobs, earlier.system.boot_time)
        return same and not (self.ours.job_running or earlier.ours.job_running or "ours" in self.unknown)

    def agrees_with(self, other: "Survey") -> bool:
        """Apart from what changes by itself on an idle PC."""
        passing = {"activity": None, "disks": None, "services": None, "nvidia_smi": None}
        same_gpus = (self.nvidia_smi.cards, self.gpu_work) == (other.nvidia_smi.cards, other.gpu_work)
        return same_gpus and self.model_copy(update=passing) == other.model_copy(update=passing)

    @property
    def gpu_work(self) -> list[str]:
        """The programs that compute on a card. On Windows, nvidia-smi also lists all that draws on the desktop."""
        folders = self.folders
        background = (folders.windows, rf"{folders.program_files}\NVIDIA Corporation")
        pythons = (folders.conda, *self.others.condas, *(env.prefix for env in (*self.conda.envs, *self.others.envs)))

        def computes(path: str, kind: str) -> bool:
            if path.startswith("["):  # nvidia-smi may not read its name
                return bool(kind) and "G" not in kind
            if _PYTHON.fullmatch(ntpath.basename(path)) or any(is_inside(path, folder) for folder in pythons):
                return True
            return "G" not in kind and not any(is_inside(path, folder) for folder in background)

        names = (ntpath.basename(path) for path, kind in self.nvidia_smi.programs if computes(path, kind))
        return list(dict.fromkeys(tr("a program") if name.startswith("[") else name for name in names))

    @property
    def cards(self) -> list[Device]:
        return [device for device in self.devices if device.pci_id]

    @property
    def driver(self) -> str | None:
        """The version of the driver that is running."""
        working = (card.driver for card in self.cards if card.driver and not card.problem)
        return self.nvidia_smi.driver or next(working, None)

    def value(self, label: str) -> str | None:
        stored = self.registry.get(label)
        return stored.value if stored else None

    def variable(self, name: str) -> Stored | None:
        return next((each.stored for each in self.variables if each.name.lower() == name.lower()), None)

    def toolkit(self, series: str) -> InstalledToolkit | None:
        return next((each for each in self.toolkits if same_path(each.root, self.folders.toolkit(series))), None)

    def env(self, name: str) -> InstalledEnv | None:
        return next((env for env in self.conda.envs if ntpath.basename(env.prefix).lower() == name.lower()), None)

    def file(self, path: str) -> SmallFile | None:
        return next((file for file in self.files if same_path(file.path, path)), None)

    def content(self, path: str) -> bytes | None:
        return file.content if (file := self.file(path)) else None

    def is_as_written(self, path: str) -> bool:
        file, record = self.file(path), self.record("file", path)
        return bool(file and record and file.sha256 in record.written)

    def acl(self, path: str) -> Acl | None:
        return next((acl for acl in self.acls if same_path(acl.path, path)), None)

    def job(self, name: str) -> JobState | None:
        return next((job for job in self.ours.jobs if isinstance(job, JobState) and job.name == name), None)

    @property
    def kept_path(self) -> Stored | None:
        kept = self.ours.kept_path
        return kept.stored if isinstance(kept, KeptPath) and not self.ours.job_running else None

    @property
    def records(self) -> list[Record]:
        return [record for record in self.ours.records if isinstance(record, Record)]

    def record(self, kind: str, path: str, name: str | None = None) -> Record | None:
        matching = (each for each in self.records if (each.kind, each.name) == (kind, name))
        return next((each for each in matching if same_path(each.path, path)), None)
