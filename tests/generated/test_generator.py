"""What the generator covers, how it judges, and how it leaves known faults to the catalogue."""

import numpy as np
import pytest

from caffe_faults.catalogue.experiment.trial import scratch_job
from caffe_faults.catalogue.recognition import faults_met
from caffe_faults.layers.draws import Draw, Invalid
from caffe_faults.parity.generated import reference
from caffe_faults.parity.generated.batches import failures, prepare
from caffe_faults.parity.generated.generating import DEFINITIONS, FAMILIES, generate

# They have no bottom, or no top, or no arithmetic of their own. Other cases check them.
NOT_DEFINED = {"Data", "DummyData", "HDF5Data", "HDF5Output", "ImageData", "Input", "MemoryData"}
NOT_DEFINED |= {"Parameter", "Python", "WindowData"}
# Fillers are overwritten, the engine is the build's choice, and the rest only log or name files.
NOT_DRAWN = ("filler", "engine", "debug_info", "source")
# Fields that these types do not read, in a message that they share with others.
NOT_READ = {"Im2col": {"num_output", "bias_term", "group"}, "InfogainLoss": {"normalize"}}


def nets(family, count):
    for number in range(count):
        try:
            draw = Draw(f"test {number}")
            yield generate(FAMILIES[family][0], draw), draw.choices
        except Invalid:
            continue


def prepared(target, family, count):
    for net, choices in nets(family, count):
        try:
            yield prepare(net, choices, target)
        except Invalid:
            continue


def test_every_type_that_computes_has_a_definition(managed):
    assert managed("source").layer_types - set(DEFINITIONS) == NOT_DEFINED


@pytest.mark.parametrize("kind", [kind for kind, each in DEFINITIONS.items() if each.params])
def test_every_field_is_drawn(managed, kind):
    known = managed("source").schema.message("LayerParameter").DESCRIPTOR.fields_by_name
    fields = {f.name for p in DEFINITIONS[kind].params for f in known[p].message_type.fields}
    drawn = {name for net, _ in nets(kind, 150) for name in net.layers[0].setup.settings}
    missing = {name for name in fields - drawn if not name.endswith(NOT_DRAWN)}
    assert missing == NOT_READ.get(kind, set())


def test_choices_replay_to_the_same_net():
    for net, choices in nets("nets-1", 30):
        assert generate(FAMILIES["nets-1"][0], Draw(replayed=choices)) == net


def test_a_small_element_is_not_hidden_by_a_large_one(conda):
    each = next(
        each
        for each in prepared(conda, "Exp", 200)
        if np.ptp(np.log10(each.right[f"output {each.net.outputs[0]}"])) > 2
        and each.net.regime == "ordinary"
    )
    name = f"output {each.net.outputs[0]}"
    seen = each.right[name].copy()
    assert reference.mismatch(each.net, each.values, each.right, {name: seen}) is None
    place = np.unravel_index(seen.argmin(), seen.shape)
    seen[place] *= 1.01
    wrong = reference.mismatch(each.net, each.values, each.right, {name: seen})
    assert wrong.startswith(f"{name}{list(map(int, place))} is")


@pytest.mark.parametrize(
    ("family", "fault", "device"),
    [
        ("Pooling", "pooling-stride-above-kernel", "cpu"),
        ("ReLU", "relu-negative-slope-in-place", "cpu"),
        ("Scale", "scale-gradient-at-batch-1", "cpu"),
        ("LRN", "lrn-within-channel-ignores-k", "cpu"),
        ("InnerProduct", "inner-product-transpose-gpu", "gpu"),
    ],
)
def test_a_known_faults_condition_is_narrow(managed, catalogue, family, fault, device):
    """It leaves out few nets, and a good part of those really fail."""
    target, faults = managed("emulated-gpu"), [catalogue.find(fault)]
    drawn = [each for each in prepared(target, family, 300) if not each.net.before]
    met = [x for x in drawn if any(any(faults_met(faults, s)) for s in x.scenes(device))]
    assert 0 < len(met) < len(drawn) / 3
    with scratch_job(target, device) as job:
        failing = [each for each in met[:12] if any(failures(job, [each]))]
    assert len(failing) >= len(met[:12]) / 3


def test_a_default_run_tries_a_thousand_configurations(conda_trials):
    assert sum(t.job.configurations for t in conda_trials if t.entry.id == "generated") >= 1000


def test_more_can_be_asked_for_across_workers(conda, cli):
    arguments = ["--caffe=conda", "-n2", "-k", "generated and (TanH or Tile)", "--json=report.json"]
    done = cli("run", *arguments, "--generate=13000", "--seed=5")
    assert done.status == 0 and "400 generated configurations were tried" in " ".join(
        done.out.split()
    )


def test_a_cudnn_build_gets_each_gpu_net_with_both_engines(managed, cli):
    managed("emulated-cudnn")
    done = cli(
        "run", "--caffe=emulated-cudnn", "-k", "generated and Softmax-", "--json=report.json"
    )
    tried = {r["device"]: r["configurations"] for r in done.json()["results"]}
    assert done.status == 0 and tried["gpu"] == 2 * tried["cpu"] > 0
