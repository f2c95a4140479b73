"""Asks Hugging Face, or a mirror, for a model's commit and files, and picks those that PyTorch needs."""

import contextlib
import json
import posixpath
import re
from collections.abc import Collection
from functools import partial
from urllib.parse import quote

from huggingface_hub import ModelInfo
from huggingface_hub.utils import filter_repo_objects

from gpulab.base.lesson_settings import HubModel
from gpulab.base.sites import HUGGING_FACE
from gpulab.base.text import name_list
from gpulab.download.web import Missing, Refused, SiteError, Web, list_causes
from gpulab.errors import GpulabError
from gpulab.language import later, tr
from gpulab.lock.lesson.model import LockedThing
from gpulab.lock.lesson.names import check_names
from gpulab.stack.model import Download

_OTHER_WEIGHTS = (".h5", ".msgpack", ".ot", ".tflite", ".pb", ".onnx", ".onnx_data", ".gguf", ".mlmodel")
_NOT_FOR_PYTORCH = [
    *("*.md", ".gitattributes", "*.png", "*.jpg", "*.jpeg", "*.gif", "*.mp4", "*.pdf"),
    *(f"*{ending}" for ending in _OTHER_WEIGHTS),
    *("onnx/*", "openvino/*", "coreml/*", "runs/*", "original/*", "*openvino_model*", "*.mlpackage/*"),
]
_PICKLED = (".bin", ".bin.index.json", ".pt", ".pth", ".ckpt")
_VARIANT = re.compile(r"\.(fp16|fp32|bf16|non_ema)(?=[.-])")


def look_up(web: Web, model: HubModel) -> LockedThing:
    """The Hub gives the SHA-256 only of large files, so the others have none yet."""
    info = _info(web, model.name, model.revision)
    everything = {each.rfilename: each for each in info.siblings or []}
    if not (chosen := _matching(everything, model) if model.patterns else _for_pytorch(everything)):
        hint = tr("name the files that you want, as in `hf:{model}:*.onnx,*.json`", model=model.name)
        raise GpulabError(tr("hf:{model} has no weights for PyTorch", model=model.name), hint, code="unknown-model")
    check_names(chosen, f"hf:{model.name}")
    files = [
        Download(
            name=posixpath.basename(each.rfilename),
            source=HUGGING_FACE,
            path=f"{info.id}/resolve/{info.sha}/{each.rfilename}",
            sha256=each.lfs.sha256 if each.lfs else None,
            size=each.size,
        )
        for each in map(everything.__getitem__, chosen)
        if each.size != 0
    ]
    return LockedThing(
        version="",
        count=len(chosen),
        size=sum(file.size or 0 for file in files),
        files=files,
        commit=info.sha,
        names=_names(web, model, info.id),
        left_out=sorted(everything.keys() - set(chosen)),
        empty=[name for name in chosen if everything[name].size == 0],
    )


def _matching(names: Collection[str], model: HubModel) -> list[str]:
    for pattern in model.patterns:
        if not any(filter_repo_objects(names, allow_patterns=pattern)):
            hint = tr("choose among its files: {names}", names=name_list(names))
            raise GpulabError(
                tr("hf:{model} has no file that matches {pattern}", model=model.name, pattern=pattern),
                hint,
                code="unknown-model",
            )
    return list(filter_repo_objects(names, allow_patterns=list(model.patterns)))


def _for_pytorch(names: Collection[str]) -> list[str]:
    """Many repositories hold the same weights in several formats. The libraries take safetensors first."""
    kept = list(filter_repo_objects(names, ignore_patterns=_NOT_FOR_PYTORCH))
    weights = [name for name in kept if name.endswith((".safetensors", *_PICKLED))]
    if not weights and any(name.endswith(_OTHER_WEIGHTS) for name in names):
        return []
    with_usual = {posixpath.dirname(name) for name in weights if not _VARIANT.search(name)}
    kept = [name for name in kept if not (_VARIANT.search(name) and posixpath.dirname(name) in with_usual)]
    with_safetensors = {posixpath.dirname(name) for name in kept if name.endswith(".safetensors")}
    return [name for name in kept if not (name.endswith(_PICKLED) and posixpath.dirname(name) in with_safetensors)]


def _names(web: Web, model: HubModel, its_id: str) -> list[str]:
    """Tutorials call the oldest models by a name with no owner, such as `gpt2`."""
    names, short = [model.name, its_id], posixpath.basename(its_id)
    for url in _urls(web, short, "main")[:1] if short not in names else []:
        with contextlib.suppress(SiteError):
            names += [short] * (_ask(web, url).id == its_id)
    return list(dict.fromkeys(names))


def _urls(web: Web, name: str, revision: str) -> list[str]:
    path = f"api/models/{name}/revision/{quote(revision, safe='')}?blobs=true"
    return web.places(HUGGING_FACE, path)


def _info(web: Web, name: str, revision: str) -> ModelInfo:
    causes: dict[str, SiteError] = {}
    for url in _urls(web, name, revision):
        try:
            return web.retrying(url, partial(_ask, web, url))
        except SiteError as error:
            causes[url] = error
    if any(isinstance(cause, Missing) for cause in causes.values()):
        hint = tr("check its name; for a private or gated model, set the variable HF_TOKEN or run `hf auth login`")
        raise GpulabError(
            tr("cannot find the model {name}:{why}", name=name, why=list_causes(causes)), hint, code="unknown-model"
        )
    why = list_causes(causes) or tr(" no mirror carries models, and `official_sites` is off")
    hint = tr('set a `proxy` or a mirror, as in `mirrors = ["hf-mirror"]`, or run `gpulab fetch` on another network')
    raise GpulabError(tr("cannot look up the model {name}:{why}", name=name, why=why), hint, code="download-failed")


def _ask(web: Web, url: str) -> ModelInfo:
    try:
        with web.get(url, {}) as response:
            text = response.content
    except Refused as error:
        # The Hub asks for a login where a name is wrong, so as not to tell which private models exist.
        if error.status == 401:
            raise Missing(later("{site} does not have it, or asks for a token (HTTP 401)")) from None
        raise
    try:
        info = ModelInfo(**json.loads(text))
        if re.fullmatch(r"[0-9a-f]{40}", info.sha or "") and re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", info.id):
            return info
    except (ValueError, KeyError, TypeError):
        pass
    raise Refused(later("{site} sends something else than a model's description, such as a login or block page"))
