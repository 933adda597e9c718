"""Caffe's ImageNet-sized models give no finding. Run it by name: it needs minutes and 4 GB."""

from example_jobs import HEAVY_FOLDERS, findings_in, lay_out


def test_caffes_large_models_give_no_finding(tmp_path, conda, catalogue):
    names = [name for name in lay_out(tmp_path, conda) if name.startswith(HEAVY_FOLDERS)]
    solved = "".join((tmp_path / name).read_text() for name in names if "solver" in name)
    jobs = [name for name in names if name not in solved]
    print(*jobs, sep="\n")
    assert len(jobs) >= 12
    assert findings_in(tmp_path, jobs, conda, catalogue) == {}
