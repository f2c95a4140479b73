"""Chooses one env's build of torch and its Python."""

from collections.abc import Iterator

from gpulab.base.text import both, clauses
from gpulab.language import later, tr, translated
from gpulab.stack.builds import Build
from gpulab.stack.cards import label
from gpulab.stack.course_pins import WITH_TORCHAUDIO, allows, weigh
from gpulab.stack.drivers import Drivers
from gpulab.stack.gpu_packages import half_precision_fails
from gpulab.stack.model import TORCH_FAMILY, Env
from gpulab.stack.needs import meeting, needs_of, smallest_conflict
from gpulab.stack.request import Conflict, Request
from gpulab.stack.versions import key, listed, nearest_pythons, series, span

_PYTHONS = [f"3.{minor}" for minor in range(30)]


def check_cards(request: Request) -> None:
    """Comes first, because drivers and settings are beside the point for a card that torch does not know."""
    catalog = request.catalog
    for card in request.cards:
        if not catalog.has_build_for([card]):
            known = span({arch for build in catalog.builds for arch in build.row.archs})
            raise Conflict(
                tr(
                    "{card} conflicts with every torch release: the Windows builds cover {capabilities}",
                    card=label(card),
                    capabilities=known,
                )
            )


def env_label(env: Env) -> str:
    return tr(
        "torch {torch} for CUDA {cuda} on Python {python}", torch=env.torch, cuda=env.torch_cuda, python=env.python
    )


class EnvChoice:
    """What one env can be. `toolkit` is the pinned one."""

    def __init__(self, request: Request, name: str, drivers: Drivers, toolkit: str | None) -> None:
        self._request, self._toolkit = request, toolkit
        self._settings, self._found = request.envs[name], request.found.get(name)
        self._pins = request.courses[name].pins if name in request.courses else {}
        self._needs = list(needs_of(request, self._settings, drivers, toolkit, name == next(iter(request.envs))))
        self._pinned = weigh(request, name, self._needs)
        self._needs = [*self._pinned.needs.values(), *self._needs]

    def best(self) -> tuple[Env, Build]:
        request, catalog = self._request, self._request.catalog
        if self._found:
            found = self._found.env
            its_build = catalog.build(found.torch, found.torch_cuda)
            assert its_build  # the env was chosen from this catalog
            return found, its_build
        if (pin := request.pin("torch", self._settings)) and (release := catalog.torch_release(pin)) and release.broken:
            raise Conflict(
                tr("torch {torch} conflicts with Windows: {reason}", torch=pin, reason=translated(release.broken))
            )
        if not (builds := meeting(catalog.sound_builds, self._needs)):
            raise Conflict(smallest_conflict(self._needs, catalog.sound_builds) if request.explain else "")
        torch = self._release(builds)
        build = min((build for build in builds if build.torch == torch), key=self._rank)
        asked = self._settings.torchaudio or "torchaudio" in self._pins
        return self._env(build, self._pythons(build)[0], torchaudio=asked), build

    def options(self, *, pc: bool = True, wishes: bool = True) -> list[Env]:
        """Each release with each Python that suits the PC and the wishes, with its torchaudio if it has one."""
        needs = [need for need in self._needs if (pc if need.of_the_pc else wishes)]
        builds = sorted(meeting(self._request.catalog.sound_builds, needs), key=self._rank, reverse=True)
        return [
            self._env(build, python, torchaudio=True)
            for build in {build.torch: build for build in builds}.values()
            for python in (self._pythons(build) if wishes else build.pythons)
        ]

    def ties_given_up(self) -> list[str]:
        return self._pinned.ties_given_up

    def _release(self, builds: list[Build]) -> str:
        catalog = self._request.catalog
        near = self._pinned.near if self._settings.torch == "auto" else self._settings.torch
        if builds[0].torch == builds[-1].torch:
            return builds[0].torch
        if near:
            return catalog.nearest_first(builds, near)[0].torch
        recommended = key(catalog.tables.recommended["default"].torch)
        return next((build for build in builds if key(build.torch) <= recommended), builds[-1]).torch

    def _rank(self, build: Build) -> tuple[bool, bool, bool, int, list[int]]:
        request, installed = self._request, self._request.installed_driver
        wished = self._settings.torch_cuda if self._settings.torch_cuda != "auto" else request.settings.cuda_toolkit
        return (
            build.cuda != series(wished),
            request.minds_half_precision and half_precision_fails(request.catalog, request.cards, build),
            installed is not None and key(installed) < key(build.driver),
            [*request.catalog.tables.recommended["default"].torch_cuda, build.cuda].index(build.cuda),
            [-part for part in key(build.cuda)],
        )

    def _pythons(self, build: Build) -> list[str]:
        """Those that the env may have, the best first."""
        catalog, pin = self._request.catalog, self._pins.get("python", "")
        if python := self._request.pin("python", self._settings):
            return [python]
        wished = self._settings.python
        if wished == "auto":
            wished = catalog.tables.recommended["default"].python
            if pin and not allows(pin, wished):
                known = (version for version in _PYTHONS if allows(pin, version))
                wished = next(iter(nearest_pythons(known, wished)), wished)
        held = pin if "python" in self._pinned.needs else ""
        return nearest_pythons([version for version in build.pythons if not held or allows(held, version)], wished)

    def _env(self, build: Build, python: str, *, torchaudio: bool) -> Env:
        tables, release = self._request.catalog.tables, build.release
        selector = f"{release.conda}={build.cuda}" if self._settings.torch_source == "conda" and release.conda else None
        selectors = tables.conda_selectors
        conda = (selectors.get(selector) or selectors[release.conda or ""]) if selector else None
        return Env(
            python=python,
            torch=build.torch,
            torch_cuda=build.cuda,
            torchvision=release.torchvision,
            torchaudio=build.torchaudio if torchaudio else None,
            torch_source="conda" if selector else "pip",
            wheel_tag=build.tag if build.row.tagged else "",
            bundled_cudnn=build.row.cudnn,
            constraints=release.constraints,
            conda_specs=[selector, *conda.specs] if selector and conda else [],
            conda_channels=conda.channels if conda else [],
        )

    def reasons(self, env: Env, build: Build) -> Iterator[str]:
        settings, recommended = self._settings, self._request.catalog.tables.recommended["default"]
        of_the_course = self._decided_by_the_course()

        def why(part: str, usual: str, nearest: str) -> str:
            setting, chosen = getattr(settings, part), getattr(env, part)
            if part in of_the_course:
                return of_the_course[part]
            if setting != "auto":
                return tr("as set") if setting == chosen else tr("the newest {version} that fits", version=setting)
            return tr("the recommended one") if chosen == usual else tr(nearest, version=usual)

        nearest = later("the nearest to the recommended {version} that fits the cards and settings")
        yield f"torch {env.torch}: " + why("torch", recommended.torch, nearest)
        capabilities = listed(card.capability for card in self._request.cards)
        fits = later("{reason}; it has code for compute capability {capabilities} and runs on driver {driver} or later")
        cause = of_the_course.get("cuda")
        if settings.torch_cuda != "auto":
            cause = tr("as set")
        elif self._toolkit and series(self._toolkit) == build.cuda:
            cause = tr("that of the toolkit")
        elif not cause:
            fits = later("has code for compute capability {capabilities} and runs on driver {driver} or later")
        fits = tr(fits, reason=cause, capabilities=capabilities, driver=build.driver)
        yield tr("torch's CUDA {cuda}", cuda=build.cuda) + f": {fits}"
        belongs = tr("belongs to torch {torch}", torch=env.torch)
        yield f"torchvision {env.torchvision}: {belongs}"
        if env.torchaudio:
            yield f"torchaudio {env.torchaudio}: {belongs}"
        nearest = later("the nearest to the recommended {version} that this torch is built for")
        yield f"Python {env.python}: " + why("python", recommended.python, nearest)
        for constraint in env.constraints:
            yield f"{constraint}: " + tr("torch {torch} fails without this limit", torch=env.torch)

    def notes(self, env: Env) -> Iterator[str]:
        """What the course has decided, and what it has asked for in vain."""
        parts = {
            "torch": f"torch {env.torch}",
            "cuda": tr("torch's CUDA {cuda}", cuda=env.torch_cuda),
            "torchaudio": f"torchaudio {env.torchaudio}",
            "python": f"Python {env.python}",
        }
        if decided := self._decided_by_the_course():
            yield clauses(
                tr("{choice}, {reason}", choice=text, reason=decided[part])
                for part, text in parts.items()
                if part in decided
            )
        alike: dict[str, list[str]] = {}
        for pin, reason in self._pinned.passed_over.items():
            alike.setdefault(reason, []).append(pin)
        for reason, pins in alike.items():
            yield tr(
                "it gets {chosen}, in spite of {pins}: {reason}", chosen=env_label(env), pins=both(pins), reason=reason
            )

    def _decided_by_the_course(self) -> dict[str, str]:
        """Why, by `torch`, `cuda`, `torchaudio` and `python`."""
        held, catalog = dict(self._pinned.needs), self._request.catalog
        recommended = catalog.tables.recommended["default"]
        held.pop(WITH_TORCHAUDIO, None)
        if allows(self._pins.get("python", ""), recommended.python):
            held.pop("python", None)
        usual = [build for build in catalog.builds if build.torch == recommended.torch]
        own: dict[str, str] = {part: held.pop(part).label for part in ("python", "cuda") if part in held}
        # `torch>=1.8` decides nothing.
        limits = [need.label for need in self._pinned.needs.values() if not meeting(usual, [need])]
        if limits and self._settings.torch == "auto":
            own["torch"] = limits[0]
        liked = [build for build in catalog.builds if build.cuda in recommended.torch_cuda[:1]]
        ties = (need for name, need in held.items() if name not in TORCH_FAMILY)
        on_the_build = [need.label for need in ties if not meeting(liked, [need])]
        if on_the_build and self._settings.torch_cuda == "auto":
            own.setdefault("cuda", on_the_build[0])
        causes = self._found.causes if self._found else {}
        return {part: tr("for {pin}", pin=text) for part, text in own.items()} | dict(causes)
