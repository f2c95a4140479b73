from gpulab.bundle.contents import Contents


def test_a_bundle_has_the_catalog_files_that_gpulab_reads(tmp_path):
    (tmp_path / "catalog").mkdir()
    for name in ("cards.yaml", "drivers.yml", "._cards.yaml", "notes.txt"):
        (tmp_path / "catalog" / name).write_text("format_version: 1\n", encoding="utf-8")
    contents = Contents()
    contents.add_lab_files(tmp_path, None)
    assert list(contents.files) == ["catalog/cards.yaml", "catalog/drivers.yml"]
