"""What every built-in declaration must get right, short of running it."""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import caffe_faults
from caffe_faults.catalogue.loading import built_in_folder, built_in_ids, load_catalogue
from caffe_faults.catalogue.page import FAMILIES
from caffe_faults.logs.patterns import fixed_parts

FAULTS = load_catalogue().faults
each_fault = pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.id)


def test_every_folder_is_named_after_what_it_declares(catalogue):
    folders = {entry: path.parent.name for entry, path in catalogue.files.items()}
    assert [name for name in built_in_ids() if folders.get(name) != name] == []
    assert [fault.id for fault in FAULTS if folders[fault.id] != fault.id] == []


@each_fault
def test_it_says_what_a_user_needs(fault):
    assert fault.family in FAMILIES
    assert fault.title and not fault.title.endswith(".")
    assert fault.cause.endswith(".") and fault.fix.endswith(".")
    assert fault.source.where
    assert bool(fault.forms) != bool(fault.not_run)


@each_fault
def test_results_can_name_each_of_its_symptoms(fault):
    names = [symptom.name for symptom in fault.symptoms]
    assert len(set(names)) == len(names)
    assert not all(symptom.refusal for symptom in fault.symptoms)


@each_fault
def test_a_short_message_is_backed_by_context(fault):
    for symptom in fault.symptoms:
        if symptom.line is not None and not symptom.context:
            assert len("".join(fixed_parts(symptom.line))) >= 15, symptom.name


@each_fault
def test_every_fix_changes_something(fault):
    for trigger in (form for form in fault.forms if form.step == "trigger"):
        for fix in fault.fixes_of(trigger.variant):
            assert fix.arguments != trigger.arguments, fix.name


def test_no_two_faults_share_a_title_or_a_cause():
    assert len({fault.title for fault in FAULTS}) == len(FAULTS)
    assert len({fault.cause for fault in FAULTS}) == len(FAULTS)


def test_faults_that_nothing_in_a_log_separates_say_how_to_tell_them_apart():
    owners = defaultdict(dict)
    for fault in FAULTS:
        for symptom in fault.symptoms:
            if not (symptom.silent or symptom.values):
                owners[symptom.line, symptom.signal, tuple(symptom.context)][fault.id] = fault
    rivals = [fault for group in owners.values() if len(group) > 1 for fault in group.values()]
    assert rivals
    assert [fault.id for fault in rivals if not fault.tell_apart] == []


def test_the_engine_names_no_fault():
    engine = Path(caffe_faults.__file__).parent
    ids = re.compile("|".join(fault.id for fault in FAULTS))
    files = [path for path in engine.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    assert len(files) > 200
    named = {path: ids.findall(path.read_text()) for path in files}
    assert {path: found for path, found in named.items() if found} == {}


def test_cases_hold_only_text():
    files = [p for p in built_in_folder().rglob("*") if p.is_file() and p.suffix != ".pyc"]
    assert {path.suffix for path in files} <= {".py", ".prototxt", ".txt"}


def test_reading_the_catalogue_imports_nothing_heavy():
    script = (
        "import sys; from caffe_faults.catalogue.loading import load_catalogue; "
        "load_catalogue(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "caffe_faults.nets.tiny" in loaded
    heavy = {"cv2", "h5py", "lmdb", "numpy", "google.protobuf", "pytest", "rattler", "rich"}
    assert heavy.intersection(loaded) == set()
