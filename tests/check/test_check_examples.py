"""Caffe's own examples are correct jobs. heavy_models.py does the same for its large models."""

from example_jobs import HEAVY_FOLDERS, findings_in, lay_out


def test_caffes_examples_give_no_finding(tmp_path, conda, catalogue):
    names = [name for name in lay_out(tmp_path, conda) if not name.startswith(HEAVY_FOLDERS)]
    solved = "".join((tmp_path / name).read_text() for name in names if "solver" in name)
    jobs = [name for name in names if name not in solved]
    assert len(jobs) >= 25
    assert findings_in(tmp_path, jobs, conda, catalogue) == {}
