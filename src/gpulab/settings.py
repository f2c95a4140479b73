"""Every setting, as one typed model. docs/reference/settings.md is generated from it."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, TypedDict, Unpack

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from gpulab.base import lesson_settings as lesson
from gpulab.base import setting_forms as forms
from gpulab.base.sites import MirrorKind

CARD_GROUP_PREFIXES = ("gpu_", "arch_")  # of the group_data files that apply by the detected card
PASSWORD_VARIABLE = "GPULAB_PASSWORD"  # any variable whose name starts like it counts as a secret too

_ONE_OR_MANY = BeforeValidator(forms.one_or_many)
_DISTINCT_NAMES = AfterValidator(lesson.distinct_names)
AutoVersion = Annotated[str, forms.version("auto")]
Texts = Annotated[list[str], _ONE_OR_MANY]
Url = Annotated[str, AfterValidator(forms.url)]
WindowsFolder = Annotated[str, AfterValidator(forms.windows_folder)]
Seconds = Annotated[float, Field(gt=0)]
# Not inside `numpy >= 1.26, <2`, `ray[data,train]` or conda's `numpy 1.26`.
_BETWEEN_PACKAGES = r"[\n;，；、]+|(?<![<>=~, ])[, ]+(?=[A-Za-z])(?![^\[]*\])"


class Traits(TypedDict, total=False):
    """What the rest of gpulab must know of a setting, so that no list of names stands elsewhere."""

    moves_lock: bool  # its value is part of what a locked choice depends on
    secret: bool  # may hold a login, so it is never shown
    path: bool  # names a file or folder of packages, relative to the lab folder
    version: bool  # a spreadsheet must not have made a number of it
    lost_zero: str  # matches what is left of a real version when a spreadsheet drops its last zero
    separator: str  # matches what stands between its items in a spreadsheet's cell
    network: bool  # says where files come from
    connection: bool  # says how a PC is reached, and nothing about what it gets
    run: bool  # says how a run goes, and nothing about what a PC has at its end
    lesson: bool  # one of the lesson's things, which `gpulab setup` brings only from a kit
    in_kit: bool  # a kit takes it along, as it does those of an env and those that move the lock
    surveyed: bool  # the survey needs it to know where to look
    give_up: int  # after a conflict, the hint changes settings in this order: what a course minds least comes first
    own_pc_default: Any  # its default for `gpulab setup`
    own_pc_value: Any  # its only value for `gpulab setup`, since it is about PCs that others use or that are far away


@dataclass(frozen=True)
class _Described:
    traits: Traits


def _setting(default: Any, description: str, **traits: Unpack[Traits]) -> Any:
    field = Field(default=default, description=description)
    field.metadata.append(_Described(traits))
    return field


@cache
def with_trait(trait: str) -> dict[str, Any]:
    """The settings that have the trait, each with its value of it."""
    assert trait in Traits.__annotations__
    found = ((name, each) for name, field in Settings.model_fields.items() for each in field.metadata)
    traits = {name: dict(each.traits) for name, each in found if isinstance(each, _Described)}
    return {name: its[trait] for name, its in traits.items() if trait in its}


class EnvSettings(BaseModel):
    """The settings that each env may override."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    torch: AutoVersion = _setting(
        "auto",
        "The torch release. `auto` is the catalog's, or the nearest that fits.",
        moves_lock=True,
        version=True,
        lost_zero=r"[12]\.1",
        give_up=7,
    )
    python: AutoVersion = _setting(
        "auto", 'The Python version, such as `"3.12"`.', moves_lock=True, version=True, lost_zero=r"3\.[12]", give_up=6
    )
    torch_cuda: AutoVersion = _setting(
        "auto",
        "torch's CUDA build. `auto` is the pinned toolkit's, else one that the cards and the driver run.",
        moves_lock=True,
        version=True,
        give_up=3,
    )
    torch_source: Literal["pip", "conda"] = _setting(
        "pip", "Take torch as a wheel, or from the `pytorch` conda channel (up to 2.5.1).", moves_lock=True, give_up=5
    )
    torchaudio: bool = _setting(
        False, "Also install the torchaudio that belongs to this torch.", moves_lock=True, give_up=8
    )
    packages: Texts = _setting(
        [], 'More packages from PyPI, such as `["matplotlib", "pandas<3"]`.', separator=_BETWEEN_PACKAGES
    )
    conda_packages: Texts = _setting([], "More packages from the conda channels.", separator=_BETWEEN_PACKAGES)
    packages_file: str | None = _setting(
        None, "A requirements.txt or environment.yml, relative to the lab folder. Its pins choose torch.", path=True
    )
    extra_indexes: Annotated[list[Url], _ONE_OR_MANY] = _setting(
        [], "More wheel indexes, simple or flat, such as PyG's and Paddle's.", moves_lock=True, secret=True
    )
    skip_imports: Texts = _setting([], "Packages that the check need not import.", separator=_BETWEEN_PACKAGES)
    check_script: str | None = _setting(
        None, "Your own Python script, relative to the lab folder. It is the last part of the check.", path=True
    )


class Settings(EnvSettings):
    """The settings of one PC."""

    envs: Annotated[
        dict[Annotated[str, AfterValidator(forms.env_name)], dict[str, Any]], AfterValidator(forms.distinct_envs)
    ] = Field(
        default={"pytorch": {}}, min_length=1, description="The envs by name. Each may override the settings above."
    )

    driver: Annotated[str, forms.version("auto", "keep")] = _setting(
        "auto",
        "`auto` keeps a driver that fits and else installs one; `keep` never installs; or a version.",
        moves_lock=True,
        version=True,
        lost_zero=r"[0-9]{3}\.[0-9]",
        give_up=9,
    )
    block_driver_updates: bool = _setting(False, "Stop Windows Update from replacing drivers, those of all makers.")
    compute_capability: Annotated[str, forms.version()] | None = _setting(
        None,
        'For a card that is newer than the catalog and has no driver yet, such as `"12.0"`.',
        version=True,
        in_kit=True,
    )
    cuda_toolkit: Annotated[str, forms.version("auto", "none")] = _setting(
        "auto",
        "The system CUDA toolkit. `auto` is that of the first env's torch; `none` skips it and cuDNN.",
        moves_lock=True,
        version=True,
        give_up=4,
        own_pc_default="none",
    )
    cuda_extras: Texts = _setting(
        [], "More parts of the toolkit: `visual_studio_integration`, `nsight`.", moves_lock=True, give_up=1
    )
    cuda_path_extras: Annotated[list[Annotated[str, AfterValidator(forms.toolkit_folder)]], _ONE_OR_MANY] = _setting(
        [], r'More toolkit folders for PATH, such as `[".", "lib/x64"]`.'
    )
    cudnn: Annotated[str, forms.version("auto", "none")] = _setting(
        "auto",
        "The toolkit's cuDNN. `auto` is the version inside torch, else the nearest older one.",
        moves_lock=True,
        version=True,
        lost_zero=r"9\.[12]",
        give_up=2,
    )
    conda: Literal["miniconda", "miniforge"] = _setting(
        "miniconda", "Which conda to install.", moves_lock=True, surveyed=True
    )
    conda_prefix: Annotated[WindowsFolder, AfterValidator(forms.conda_folder)] | None = _setting(
        None, "conda's folder on the PC. By default `miniconda3` or `miniforge3` under ProgramData.", surveyed=True
    )
    work_dir: WindowsFolder | None = _setting(
        None,
        "A folder in which `gpulab-work` holds models, downloads, logs and TEMP. By default they are in Program Files.",
        surveyed=True,
    )

    models: Annotated[list[lesson.ModelName], _ONE_OR_MANY, AfterValidator(lesson.one_of_each_model)] = _setting(
        [],
        'Weights that load with no internet, such as `["hf:timm/resnet18.a1_in1k", "torchvision:resnet18"]`.',
        separator=r"[\n;；]+|[,，、\s]+(?=hf:|torchvision:)",
        in_kit=True,
        lesson=True,
    )
    course_files: Annotated[dict[lesson.Place, lesson.Source], _DISTINCT_NAMES] = _setting(
        {},
        r'Places on the PC, each from a file, a folder or a URL: `{r"C:\course\data": "data"}`.',
        in_kit=True,
        secret=True,
        lesson=True,
    )
    programs: Annotated[dict[lesson.ProgramName, lesson.LabProgram], _DISTINCT_NAMES] = _setting(
        {},
        "Your own silent installers by name, each with `installer`, `arguments`, `creates` and perhaps `folder`.",
        secret=True,
        lesson=True,
    )
    variables: Annotated[dict[lesson.VariableName, lesson.VariableValue], _DISTINCT_NAMES] = _setting(
        {}, 'System environment variables, such as `{"OMP_NUM_THREADS": "4"}`.', secret=True, lesson=True
    )

    channels: Texts = _setting(
        ["conda-forge"], "conda channels, for the lock and for students' own envs.", moves_lock=True
    )
    show_channel_urls: bool = _setting(False, "Make conda on the PC show where each package comes from.")
    accept_anaconda_terms: bool = _setting(
        False, "Say that you accept the terms of Anaconda's own channels.", run=True, in_kit=True
    )
    mirrors: Annotated[list[str | dict[MirrorKind, Url]], _ONE_OR_MANY] = _setting(
        [],
        'Mirrors, tried in order: a word such as `"tuna"` or `"china"`, or URLs by kind: `{"pypi": "https://..."}`.',
        in_kit=True,
        secret=True,
        network=True,
    )
    official_sites: bool = _setting(
        True, "Try the makers' own sites after the mirrors.", in_kit=True, network=True, run=True
    )
    proxy: Url | None = _setting(
        None,
        "A proxy for downloads from the internet. Traffic inside the lab is direct.",
        secret=True,
        network=True,
        run=True,
    )
    local_files: str | None = _setting(
        None,
        "A folder of installers, wheels and conda packages that you already have.",
        path=True,
        network=True,
        run=True,
    )
    transfer: Literal["depot", "peers", "mirrors", "winrm"] = _setting(
        "depot",
        "How files reach a PC: from the depot, also from its room by BitTorrent, from mirrors, or slowly by WinRM.",
        run=True,
        own_pc_value="depot",
    )
    depot_url: Url | None = _setting(
        None,
        "A web server with a copy of the depot folder, used in the controller's place.",
        secret=True,
        run=True,
        own_pc_value=None,
    )
    depot_port: Annotated[int, Field(ge=0, le=65535)] = _setting(
        8765, "The port on which the controller serves the depot; 0 takes any free one.", run=True, own_pc_value=0
    )

    reboot: bool = _setting(True, "Allow a reboot where a step needs one.", run=True, own_pc_value=False)
    when_in_use: Literal["skip", "proceed"] = _setting(
        "skip",
        "With `skip`, a PC in use gets no reboot or driver change, and no package is replaced or removed.",
        run=True,
        own_pc_value="proceed",
    )
    idle_accounts: Texts = _setting(
        [], "Auto-logon accounts, which do not count as someone using the PC.", separator=r"[\n,;，；、]+", run=True
    )
    keep_trying: Annotated[float, Field(ge=0, allow_inf_nan=False)] = _setting(
        0, "Seconds for which a deploy stays for PCs that are off or in use.", run=True, own_pc_value=0
    )
    afterwards: Literal["leave-on", "shut-down"] = _setting(
        "leave-on",
        "With `shut-down`, the PCs that a run woke are switched off again, unless someone is using them.",
        run=True,
        own_pc_value="leave-on",
    )
    reboot_countdown: Annotated[int, Field(ge=0)] = _setting(
        60, "Seconds of warning before a reboot or a shutdown under a logon.", run=True
    )
    max_changing: Annotated[int, Field(ge=1)] = _setting(40, "How many PCs are changed at once.", run=True)
    try_one_first: bool = _setting(
        True, "Try a stack that this lab has never installed on one PC before the others.", run=True
    )
    frozen: bool | None = _setting(
        None,
        "Whether the PC restores its disk at each boot, so that nothing is installed. By default it is detected.",
        run=True,
    )
    install_timeout: Seconds = _setting(3600, "Seconds that one installer or env build may take.", run=True)
    reboot_timeout: Seconds = _setting(
        900, "Seconds that a PC may take to come back from a reboot or a lost link.", run=True
    )
    check_timeout: Seconds = _setting(
        600, "Seconds that the survey, the GPU check or `check_script` may take.", run=True
    )
    remove: Texts = _setting([], "For deploys/remove.py: the envs to take out, or `everything`.", run=True)
    language: Literal["en", "zh"] | None = _setting(
        None,
        "English or Simplified Chinese; by default the system's. `GPULAB_LANGUAGE` overrides it.",
        run=True,
        in_kit=True,
    )

    room: str | None = _setting(None, "The PC's room, for the report. Comes from the PC list.", connection=True)
    mac: Annotated[list[Annotated[str, AfterValidator(forms.mac)]], _ONE_OR_MANY] = _setting(
        [], "The PC's MAC addresses. A PC that has none of them is left alone.", connection=True, own_pc_value=[]
    )
    wake_timeout: Annotated[float, Field(ge=0)] = _setting(
        120, "Seconds to wait for a switched-off PC with a MAC after Wake-on-LAN; 0 wakes none.", connection=True
    )
    wake_address: Annotated[str, AfterValidator(forms.wake_address)] | None = _setting(
        None, "Where Wake-on-LAN goes, as `host` or `host:port`. By default a broadcast.", connection=True
    )

    winrm_host: str | None = _setting(None, "The PC's address. By default its name.", connection=True)
    winrm_port: Annotated[int, Field(ge=1, le=65535)] | None = _setting(
        None, "By default 5985, or 5986 with HTTPS.", connection=True
    )
    winrm_user: str = _setting(
        "Administrator", "An administrator: `name`, `DOMAIN\\name` or `name@domain`.", connection=True
    )
    winrm_password_env: str = _setting(
        PASSWORD_VARIABLE, "The environment variable that holds the password.", connection=True
    )
    winrm_password_file: str | None = _setting(
        None, "A file that holds the password, relative to the lab folder.", connection=True
    )
    winrm_auth: Literal["ntlm", "kerberos"] = _setting(
        "ntlm", "Kerberos needs gpulab's `kerberos` extra.", connection=True
    )
    winrm_https: bool = _setting(False, "Use HTTPS. Plain HTTP is encrypted too, by NTLM or Kerberos.", connection=True)
    winrm_ca_file: str | None = _setting(
        None, "The CA certificates that sign the PCs' HTTPS certificates.", connection=True
    )
    winrm_certificate: Annotated[str, AfterValidator(forms.fingerprint)] | None = _setting(
        None, "The SHA-256 fingerprint of the PC's own HTTPS certificate.", connection=True
    )
    winrm_connect_timeout: Seconds = _setting(5, "Seconds before a silent PC counts as switched off.", connection=True)
    winrm_allow_from: Annotated[list[Annotated[str, AfterValidator(forms.network)]], _ONE_OR_MANY] = _setting(
        [],
        "The addresses or subnets that an enrolled PC admits. Empty changes nothing.",
        connection=True,
        own_pc_value=[],
    )

    @property
    def uses_depot(self) -> bool:
        return self.transfer in ("depot", "peers")

    def env(self, name: str) -> EnvSettings:
        """One env's settings: its own over the PC's."""
        shared = {key: getattr(self, key) for key in EnvSettings.model_fields}
        return EnvSettings.model_validate(shared | self.envs[name])
