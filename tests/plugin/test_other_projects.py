"""Being installed changes nothing for a project that has no cases."""

from pathlib import Path

from caffe_faults.commands.options import RUN
from caffe_faults.commands.spellings import UNMISTAKABLE

CASES = Path(__file__).parents[2] / "cases"
FLAGS = sorted({*RUN, *UNMISTAKABLE} - {"--strict"})  # which pytest itself has


def own_options(folder, flags, given="theirs"):
    folder.mkdir(parents=True, exist_ok=True)
    lines = "".join(f"    parser.addoption({flag!r})\n" for flag in flags)
    (folder / "conftest.py").write_text(f"def pytest_addoption(parser):\n{lines}")
    (folder / "test_theirs.py").write_text(
        "def test_it(pytestconfig):\n"
        f"    assert {{pytestconfig.getoption(flag) for flag in {flags}}} == {{{given!r}}}\n"
    )


def test_a_case_py_of_its_own_is_not_read(cli, tmp_path):
    (tmp_path / "case.py").write_text("raise SystemExit(9)")
    (tmp_path / "test_theirs.py").write_text("def test_it(): pass")
    finished = cli(module="pytest", env={"CAFFE_ROOT": "/no/such/caffe"})
    assert (finished.status, finished.err) == (0, "")


def test_it_may_have_every_one_of_our_options(cli, tmp_path):
    own_options(tmp_path, FLAGS)
    assert cli(*(f"{flag}=theirs" for flag in FLAGS), module="pytest").status == 0


def test_it_may_add_them_while_collecting(cli, tmp_path):
    own_options(tmp_path / "deep" / "down", FLAGS, given=None)
    assert cli(module="pytest").status == 0


def test_an_option_of_a_missing_plugin_is_still_an_error(cli):
    assert "unrecognized arguments: --timeout" in cli("--timeout=5", module="pytest").err


def test_beside_cases_a_name_that_is_taken_has_a_longer_one(cli, tmp_path, conda):
    own_options(tmp_path, ["--device", "--json"])
    theirs = ["test_theirs.py", "--device", "theirs", "--json", "theirs"]
    ours = [CASES / "max-iter-missing", "--caffe", "conda", "--timeout", "30", "--html=a page.html"]
    longer = ["--caffe-faults-device", "cpu", "--caffe-json", "report.json"]
    finished = cli(*theirs, *ours, *longer, module="pytest")
    assert finished.status == 0, finished.out + finished.err
    assert finished.verdicts()["max-iter-missing", "trigger"] == "reproduced"
    assert (tmp_path / "a page.html").exists() and not (tmp_path / "theirs").exists()
