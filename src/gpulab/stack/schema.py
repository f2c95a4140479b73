"""The rows of the catalog. docs/reference/catalog.md says what each table is for."""

import re
from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from gpulab.base.frozen import Frozen
from gpulab.language import later, tr
from gpulab.stack.model import Card
from gpulab.stack.versions import DRIVER_VERSION, within

FORMAT_VERSION = 1
FILE_TABLES = ("drivers", "toolkits", "cudnn", "miniconda", "miniforge", "vc_runtime")


def _shaped(pattern: str, hint: str) -> AfterValidator:
    fits: Callable[[str], object] = re.compile(pattern).fullmatch

    def check(value: str) -> str:
        if not fits(value):
            raise ValueError(tr(hint))
        return value

    return AfterValidator(check)


Version = Annotated[str, _shaped(r"[0-9]+(\.[0-9]+){1,3}", later("give a version such as 12.6.3"))]
Series = Annotated[str, _shaped(r"[0-9]+\.[0-9]+", later("give two numbers, such as 12.6"))]
DriverVersion = Annotated[str, _shaped(DRIVER_VERSION, later("give a driver version such as 582.28"))]
PciId = Annotated[str, _shaped(r"10de:[0-9a-f]{4}", later("give a PCI id in lower case, such as 10de:1c81"))]
Word = Annotated[str, _shaped(r"[a-z][a-z0-9_]*", later("give a word of lower-case letters, digits and `_`"))]
Sha256 = Annotated[
    str, _shaped(r"[0-9a-fA-F]{64}", later("give 64 hexadecimal digits")), AfterValidator(lambda text: text.lower())
]
Md5 = Annotated[
    str, _shaped(r"[0-9a-fA-F]{32}", later("give 32 hexadecimal digits")), AfterValidator(lambda text: text.lower())
]
Size = Annotated[int, Field(gt=0)]
Constraint = Annotated[
    str,
    _shaped(
        r"[\w.-]+ ?([<>]=?|[=!~]=) ?[\w.*+]+(, ?([<>]=?|[=!~]=) ?[\w.*+]+)*", later("give a limit such as numpy<2")
    ),
]
ProjectName = Annotated[
    str, _shaped(r"[a-z0-9]+(-[a-z0-9]+)*", later("give a name in lower case with `-`, such as cupy-cuda12x"))
]
PackageKind = Literal["desktop", "notebook", "workstation", "datacenter"]


class _Strict(Frozen):
    model_config = ConfigDict(extra="forbid")


class Row(_Strict):
    source: str
    unverified: str | None = None  # which of the row's facts no source confirms


class CardRow(Row):
    name: str
    chip: str
    kind: PackageKind | None = None  # None where only the PC's chassis can tell
    by_id_only: bool = False  # sold under the name of a card with another chip


class ChipRow(Row):
    capability: Series
    first_driver: DriverVersion | None = None


class CapabilityRow(Row):
    architecture: Word
    first_cuda: Series  # the first whose compiled code runs on it
    last_cuda: Series | None = None
    first_driver: DriverVersion | None = None
    driver_below: DriverVersion | None = None
    notebook_driver_below: DriverVersion | None = None

    def takes(self, cuda: str) -> bool:
        return within(cuda, self.first_cuda, self.last_cuda)


class FirstDriverRow(Row):
    cards: list[PciId]


class CudaRow(Row):
    driver: DriverVersion
    path_folders: list[str] = ["bin"]


class ToolkitPartRow(Row):
    first: Series | None = None
    last: Series | None = None
    extra: Word | None = None  # the word in `cuda_extras` that adds it; None for a part that is always installed


class FileRow(Row):
    url: Annotated[
        str, _shaped(r"https?://\S+/[^\s/\\]+", later("give the URL of a file, starting with http:// or https://"))
    ]
    name: Annotated[str, _shaped(r"\w[\w.+-]*", later("give a file name without a folder"))] | None = None
    sha256: Sha256 | None = None
    md5: Md5 | None = None
    size: Size | None = None
    signer: str | None = None
    first_windows: Size | None = None  # the oldest build that it installs on


class InstallerRow(FileRow):
    held_back: str | None = None  # why it is not used although it is newer


class DriverRow(FileRow):
    version: DriverVersion
    kind: PackageKind
    only: list[Word] = []  # the architectures of a security release that knows no others
    cards: list[PciId] = []  # where it knows only these of its kind
    preferred_for: list[PciId] = []  # cards that an older package may not know


class AffectedDrivers(_Strict):
    first: DriverVersion | None = None
    fixed: DriverVersion
    kinds: list[PackageKind] = []  # empty for all


class BulletinRow(Row):
    """A security bulletin with a hole through which a local user gains privileges."""

    url: Annotated[str, _shaped(r"https?://\S+", later("give a URL"))]
    affected: list[AffectedDrivers]  # a lab empties it to turn the row off


class ToolkitRow(FileRow):
    nvcc: Version | None = None


class CudnnRow(FileRow):
    version: Version
    first_cuda: Series
    last_cuda: Series | None = None
    first_capability: Series
    last_capability: Series | None = None
    needs_zlib: bool = False

    def knows(self, card: Card) -> bool:
        return within(card.capability, self.first_capability, self.last_capability)


class BuildRow(_Strict):
    archs: Annotated[list[Series], Field(min_length=1)]
    cudnn: Version | None = None
    tagged: bool = True  # whether the wheels' version ends in +cuXXX
    torchaudio: bool = True  # whether the release's torchaudio exists for this build


class TorchRow(Row):
    torchvision: Version
    torchaudio: Version | None = None
    python: tuple[Series, Series]
    builds: Annotated[dict[Series, BuildRow], Field(min_length=1)]
    conda: Literal["cudatoolkit", "pytorch-cuda"] | None = None  # the package that selects the build in conda
    constraints: list[Constraint] = []
    broken: str | None = None


class CondaSelectorRow(Row):
    channels: list[str]
    specs: list[str] = []


class RecommendedRow(Row):
    torch: Version
    python: Series
    torch_cuda: list[Series] = []


class GpuPackageRow(Row):
    """Some versions of a package that has CUDA code of its own. Without `cuda`, they use only the CPU on Windows."""

    family: Word  # packages of one family hold the same module
    packages: Annotated[list[ProjectName], Field(min_length=1)]
    first: Version | None = None
    below: Version | None = None
    python: tuple[Series, Series] | None = None
    cuda: tuple[Series, Series] | None = None  # the oldest and the newest whose libraries it can load
    cudnn: Series | None = None  # the oldest; later ones of that major version serve too
    archs: list[Series] = []  # empty where it runs on every card that its CUDA knows
    ptx: Series | None = None  # the driver can compile it for this capability and later ones
    uses_torchs_cuda: bool = False
    cuda_extra: Word | None = None  # the extra that brings CUDA's libraries as wheels
    index: Annotated[str, _shaped(r"https?://\S+", later("give a URL"))] | None = None  # where PyPI does not have it
    constraints: list[Constraint] = []  # what it cannot import without, and its metadata lacks


class MissingLimitRow(Row):
    """Releases that fail with later versions of another package, although their metadata allows those."""

    packages: Annotated[list[ProjectName], Field(min_length=1)]
    first: Version | None = None
    below: Version | None = None
    limit: Constraint | None = None  # a lab empties it to turn the row off
    needed: bool = False  # whether the limited package is added where nothing else brings it


class HalfPrecisionRow(Row):
    """Builds of torch whose float16 convolutions give NaN on some chips."""

    chips: list[str]
    names: list[str] = []  # parts of the names of cards that are also sold with other chips
    torch: tuple[Series, Series]
    cuda: tuple[Series, Series]


class HashRow(Row):
    sha256: Sha256
    size: Size | None = None


InstallerVersion = Annotated[str, _shaped(r"[0-9]+([.-][0-9]+)+", later("give a version such as 26.5.3-2"))]


class Tables(_Strict):
    cards: dict[PciId, CardRow]
    chips: dict[str, ChipRow]
    capabilities: dict[Series, CapabilityRow]
    first_drivers: dict[DriverVersion, FirstDriverRow]
    drivers: dict[str, DriverRow]
    bulletins: dict[str, BulletinRow]
    cuda: dict[Series, CudaRow]
    toolkits: dict[Version, ToolkitRow]
    toolkit_parts: dict[Word, ToolkitPartRow]
    cudnn: dict[str, CudnnRow]
    torch: dict[Version, TorchRow]
    conda_selectors: dict[str, CondaSelectorRow]
    recommended: dict[Literal["default"], RecommendedRow]
    gpu_packages: dict[str, GpuPackageRow]
    missing_limits: dict[str, MissingLimitRow]
    half_precision: dict[str, HalfPrecisionRow]
    miniconda: dict[InstallerVersion, InstallerRow]
    miniforge: dict[InstallerVersion, InstallerRow]
    vc_runtime: dict[Version, InstallerRow]
    files: dict[Annotated[str, Field(min_length=1)], HashRow]
