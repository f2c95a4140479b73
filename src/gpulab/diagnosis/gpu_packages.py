"""Whether a lock's other GPU packages will use the cards, and whether half precision will. Remarks only."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gpulab.base.text import both
from gpulab.diagnosis.finding import Finding, remark
from gpulab.diagnosis.wording import Sentence, sentence
from gpulab.lock.model import LockedEnv
from gpulab.stack import Catalog, Stack
from gpulab.stack.gpu_packages import (
    FITTED,
    Libraries,
    can_load,
    covers,
    half_precision_fails,
    has_code_for,
    has_python,
    libraries_needed,
    rows_of,
    toolkits_libraries,
    torchs_libraries,
)
from gpulab.stack.schema import GpuPackageRow
from gpulab.stack.toolkits import cudnn_for, may_mix
from gpulab.stack.versions import key, series

_CUDA_WHEEL = re.compile(r"nvidia-cuda-runtime(-cu[0-9]+)?")
_CUDNN_WHEEL = re.compile(r"nvidia-cudnn-cu[0-9]+")


class _Package(NamedTuple):
    name: str
    version: str
    family: str
    row: GpuPackageRow | None  # None for a build that uses only the CPU


def gpu_package_remarks(catalog: Catalog, stack: Stack, envs: dict[str, LockedEnv] | None) -> Iterator[Finding]:
    """`envs` is None before there is a lock."""
    for name in stack.envs:
        yield from _half_precision(catalog, stack, name)
        if envs and name in envs:
            yield from _LockedPackages(catalog, stack, name, envs[name]).remarks()


def _half_precision(catalog: Catalog, stack: Stack, name: str) -> Iterator[Finding]:
    env = stack.envs[name]
    build = catalog.build(env.torch, env.torch_cuda)
    if not (card := next((c for c in stack.cards if build and half_precision_fails(catalog, [c], build)), None)):
        return
    sound = [each for each in catalog.usable_on(stack.cards) if not half_precision_fails(catalog, stack.cards, each)]
    values = {"env": name, "torch": env.torch, "cuda": env.torch_cuda, "card": card.name}
    if other := next((each for each in catalog.nearest_first(sound, env.torch) if env.python in each.pythons), None):
        yield remark("half-precision-nan", **values, other=other.torch, other_cuda=other.cuda)
    else:
        yield remark("half-precision-nan.other-python", **values)


def _series_of(version: str | None) -> str | None:
    match = re.match(r"[0-9]+\.[0-9]+", version or "")
    return match[0] if match else None


@dataclass
class _LockedPackages:
    catalog: Catalog
    stack: Stack
    name: str
    locked: LockedEnv

    def remarks(self) -> Iterator[Finding]:
        families: dict[str, list[_Package]] = {}
        for package in self._packages():
            families.setdefault(package.family, []).append(package)
        for packages in families.values():
            main = next((each for each in packages if each.row and self._works(each.row)), None)
            main = main or next((each for each in packages if each.row), packages[0])
            if other := next((each for each in packages if each.row != main.row and each.name != main.name), None):
                yield remark("packages-overlap", env=self.name, package=main.name, other=other.name)
            yield from self._verdict(main)
        yield from self._condas_cuda()

    def _packages(self) -> Iterator[_Package]:
        for wheel in self.locked.wheels:
            yield from self._known(wheel.name, wheel.version, f"{wheel.file.source}/{wheel.file.path}", has_cuda=True)
        for package in self.locked.conda:
            has_cuda = bool(re.search("gpu|cuda", f"{package.name} {package.build}"))
            # conda's own builds of these bring their CUDA with them, whatever PyPI's of that version need.
            for found in self._known(package.name, package.version, "", has_cuda=has_cuda):
                if not has_cuda or (found.row and found.family not in FITTED):
                    yield found

    def _known(self, name: str, version: str, origin: str, *, has_cuda: bool) -> Iterator[_Package]:
        if not (rows := [row for row in rows_of(self.catalog, name) if covers(row, version)]):
            return
        # One version can be on several indexes, each for another CUDA.
        tags = set(re.findall(r"cu[0-9]{3}", origin))
        rows = [row for row in rows if tags & set(re.findall(r"cu[0-9]{3}", row.index or ""))] or rows
        row = next((row for row in rows if any(can_load(row, each) for each in self._in_the_env())), rows[0])
        # Paddle 2 names the CUDA of its other builds as a post-release: 2.6.1.post120.
        if row.family == "paddle" and (post := re.search(r"\.post(1[1-9])([0-9])$", version)):
            row = row.model_copy(update={"cuda": (f"{post[1]}.0", f"{post[1]}.9"), "cudnn": "8.0", "archs": []})
        yield _Package(name, version, row.family, row if has_cuda and row.cuda else None)

    def _in_the_env(self) -> list[Libraries]:
        """What NVIDIA's wheels and conda's packages bring."""
        wheels, conda = self.locked.wheels, {each.name: each.version for each in self.locked.conda}
        cudnn = next((each.version for each in wheels if _CUDNN_WHEEL.fullmatch(each.name)), None)
        found = [(each.version, cudnn) for each in wheels if _CUDA_WHEEL.fullmatch(each.name)]
        found.append((conda.get("cudatoolkit") or conda.get("cuda-cudart", ""), conda.get("cudnn")))
        return [Libraries(cuda, _series_of(cudnn)) for version, cudnn in found if (cuda := _series_of(version))]

    def _finds_libraries(self, row: GpuPackageRow) -> bool:
        found = [*self._in_the_env(), toolkits_libraries(self.stack)]
        found += [torchs_libraries(self.stack, self.name)] if row.uses_torchs_cuda else []
        # The makers' own indexes have builds that depend on NVIDIA's wheels.
        return row.index is not None or any(each and can_load(row, each) for each in found)

    def _runs(self, row: GpuPackageRow) -> bool:
        return all(has_code_for(self.catalog, row, card) for card in self.stack.cards)

    def _works(self, row: GpuPackageRow) -> bool:
        return self._runs(row) and self._finds_libraries(row)

    def _verdict(self, package: _Package) -> Iterator[Finding]:
        row, cards = package.row, self.stack.cards
        values = {"env": self.name, "package": package.name, "version": package.version}
        values["card"] = both(dict.fromkeys(card.name for card in cards))
        if package.family in FITTED and (row is None or self._works(row)):
            return
        if row is None:
            yield remark("package-without-gpu", **values, advice=self._advice(package))
        elif card := next((card for card in cards if not has_code_for(self.catalog, row, card)), None):
            values |= {"card": card.name, "capability": card.capability}
            yield remark("package-without-gpu.no-code", **values, advice=self._advice(package))
        elif not self._finds_libraries(row):
            system = toolkits_libraries(self.stack)
            on_path = sentence("no-toolkit")
            if system:
                on_path = sentence("toolkit-with-cudnn" if system.cudnn else "toolkit-alone", **system._asdict())
            values["needs"] = libraries_needed(row)
            yield remark("package-without-gpu.libraries", **values, found=on_path, advice=self._advice(package))
        else:
            yield remark("package-uses-gpu.own-cudnn" if row.index else "package-uses-gpu", **values)

    def _advice(self, package: _Package) -> Sentence:
        """Another version, the libraries for this one, or both ways."""
        python, own = self.stack.envs[self.name].python, torchs_libraries(self.stack, self.name)

        def rank(row: GpuPackageRow) -> tuple[object, ...]:
            near = row.cuda is not None and key(row.cuda[0])[0] == key(own.cuda)[0]
            newest = key(row.first or "0")
            return self._finds_libraries(row), near, can_load(row, own), has_python(row, python), newest

        rows = [row for row in self.catalog.tables.gpu_packages.values() if row.family == package.family]
        ways = {id(row): way for row in rows if self._runs(row) and (way := self._lines(row)) is not None}
        best = max((row for row in rows if id(row) in ways), key=rank, default=None)
        keep = ", ".join(self._lines(package.row) or []) if package.row and self._runs(package.row) else ""
        if best is None:
            return sentence("no-gpu-release" if any(row.cuda for row in rows) else "no-gpu-on-windows")
        if keep and (best is package.row or not self._finds_libraries(best)):
            return sentence("set-lines", lines=keep)
        versions = ",".join(sign + end for sign, end in ((">=", best.first), ("<", best.below)) if end)
        lines = ", ".join(ways[id(best)])
        wanted = {"requirement": best.packages[0] + versions, "package": package.name, "lines": lines}
        change = sentence("ask-and-set" if lines else "ask-for", **wanted)
        if best.family in FITTED and package.name in best.packages and not lines:
            change = sentence("upgrade-or-ask", change=change)
        return sentence("change-or-keep", change=change, version=package.version, lines=keep) if keep else change

    def _lines(self, row: GpuPackageRow) -> list[str] | None:
        """The settings that let these versions use the GPU beside the same torch. None if there are none."""
        env = self.stack.envs[self.name]
        lines = [f'`extra_indexes = ["{row.index}"]`'] if row.index else []
        if row.python and not has_python(row, env.python):
            lines.append(f'`python = "{row.python[key(env.python) > key(row.python[1])]}"`')
        if self._finds_libraries(row):
            return lines
        if not (libraries := self._installable(row)):
            return None
        lines.append(f'`cuda_toolkit = "{libraries.cuda}"`')
        lines += [f'`cudnn = "{libraries.cudnn}"`'] if libraries.cudnn else []
        # Left on auto, torch's build would follow the toolkit.
        return lines + ([f'`torch_cuda = "{env.torch_cuda}"`'] if libraries.cuda != env.torch_cuda else [])

    def _installable(self, row: GpuPackageRow) -> Libraries | None:
        """A toolkit and cuDNN of the catalog that serve the row and the cards: torch's own CUDA, else the newest."""
        own, cards = torchs_libraries(self.stack, self.name), self.stack.cards
        facts = list(filter(None, (self.catalog.capability_row(card.capability) for card in cards)))
        toolkits = {series(version) for version in self.catalog.tables.toolkits}
        for cuda in sorted(toolkits, key=lambda cuda: (cuda == own.cuda, key(cuda)), reverse=True):
            if not all(each.takes(cuda) for each in facts):
                continue
            cudnns = sorted(cudnn_for(self.catalog, cuda), key=lambda c: (may_mix(c.version, own.cudnn), c.needs_zlib))
            known = [each for each in cudnns if all(map(each.knows, cards))]
            for cudnn in (None, *(each.version for each in known)):
                if can_load(row, Libraries(cuda, cudnn)):
                    return Libraries(cuda, cudnn)
        return None

    def _condas_cuda(self) -> Iterator[Finding]:
        """conda-forge's CuPy and its like are built for the CUDA that the package `cuda-version` names."""
        cuda = next((_series_of(each.version) for each in self.locked.conda if each.name == "cuda-version"), None)
        for card in self.stack.cards:
            facts = self.catalog.capability_row(card.capability)
            if cuda and facts and not facts.takes(cuda):
                wanted = self.stack.envs[self.name].torch_cuda
                yield remark("package-without-gpu.conda", env=self.name, cuda=cuda, card=card.name, wanted=wanted)
