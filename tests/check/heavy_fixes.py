"""For how many of the catalogue's triggers `check` confirms a fix. Run it by name, with -s."""

from types import SimpleNamespace

from catalogue_jobs import request_of

from caffe_faults.catalogue.experiment.job import Job
from caffe_faults.catalogue.experiment.outcome import perform
from caffe_faults.commands.check.check import check_and_mend


def test_mending_the_catalogues_triggers(conda, catalogue, tmp_path):
    found = {}
    for fault in catalogue.faults:
        for form in (f for f in fault.forms if f.step == "trigger" and "cpu" in f.devices):
            job = Job(tmp_path / f"{fault.id}.{form.variant}", conda, "cpu")
            job.folder.mkdir()
            shown = perform(form, job).kind not in ("right", "skipped")
            if shown and (request := request_of(SimpleNamespace(job=job))):
                for first in check_and_mend(conda, request, catalogue).findings[:1]:
                    found[fault.id, form.variant] = first
    unmended = [".".join(name) for name, first in found.items() if not first.confirmed_fix]
    print(f"\nNo fix for {' '.join(unmended)}\n{len(found) - len(unmended)} of {len(found)}")
    assert {name: first.fault for name, first in found.items() if first.fault != name[0]} == {}
    assert len(found) - len(unmended) > len(found) / 4
