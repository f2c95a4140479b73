import json

from gpulab.bundle.contents import Contents


def test_a_bundle_has_the_catalog_files_that_gpulab_reads(tmp_path):
    (tmp_path / "catalog").mkdir()
    for name in ("cards.yaml", "drivers.yml", "._cards.yaml", "notes.txt"):
        (tmp_path / "catalog" / name).write_text("format_version: 1\n", encoding="utf-8")
    contents = Contents()
    contents.add_lab_files(tmp_path, None)
    assert list(contents.files) == ["catalog/cards.yaml", "catalog/drivers.yml"]


def test_the_report_in_a_bundle_has_only_the_chosen_pcs(tmp_path):
    (tmp_path / "reports").mkdir()
    report = {"pcs": [{"name": "pc01"}, {"name": "PC02"}], "unchecked": [{"name": "pc03"}, {"name": "pc04"}]}
    (tmp_path / "reports/latest.json").write_text(json.dumps(report), encoding="utf-8")
    contents = Contents()
    contents.add_lab_files(tmp_path, ["pc02", "pc04"])
    assert contents.files["reports/latest.json"] == {"pcs": [{"name": "PC02"}], "unchecked": [{"name": "pc04"}]}
