from support.reports import pc

from gpulab import report
from gpulab.report import writer
from gpulab.report.writer import ReportWriter


def statuses(lab):
    return {each.name: each.status for each in report.load(lab).pcs}


def test_pcs_that_are_put_together_share_one_save_and_are_on_disk_when_it_says_so(tmp_path, monkeypatch):
    saves = []
    monkeypatch.setattr(writer, "save", lambda *arguments: saves.append(report.save(*arguments)))
    saving = ReportWriter(tmp_path, "deploy")
    for number in range(50):
        saving.put(pc(f"pc{number}"))
    assert saving.put(pc("pc7", "interrupted"), soon=True).wait(30)
    assert (len(saves), len(statuses(tmp_path)), statuses(tmp_path)["pc7"]) == (1, 50, "interrupted")


def test_a_report_that_cannot_be_written_holds_up_no_pc_and_loses_no_result(tmp_path, capsys):
    (tmp_path / "reports").write_text("in the way")
    saving = ReportWriter(tmp_path, "deploy")
    assert saving.put(pc("pc01", "interrupted"), soon=True).wait(30)
    assert capsys.readouterr().err.startswith("warning: cannot use the report")
    assert not saving.finish()
    assert capsys.readouterr().err.startswith("error: cannot use the report")
    (tmp_path / "reports").unlink()
    assert saving.finish()
    assert statuses(tmp_path) == {"pc01": "interrupted"}
