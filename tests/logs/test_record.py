"""What the record holds of a run's own log."""

import pytest

from caffe_faults import Run
from caffe_faults.finding import Culprit
from caffe_faults.logs.culprit import culprit_of
from caffe_faults.logs.log import read_log, read_pasted

TRACEBACK = 'Traceback (most recent call last):\n  File "run.py", line 1\n'
NET = "Initializing net from parameters: "


def glog(*messages, level="I", place="net.cpp:1", thread=7, date="1225"):
    return "".join(f"{level}{date} 05:00:00.1  {thread} {place}] {each}\n" for each in messages)


def begun(name, bottom=None):
    wiring = [f"{name} <- {bottom}"] * bool(bottom)
    return glog(f"Creating layer {name}", f"Creating Layer {name}", *wiring, f"{name} -> {name}")


def whole(name, bottom=None, shape="2 3 (6)"):
    sized = glog(f"Setting up {name}", f"Top shape: {shape}", "Memory required for data: 24")
    return begun(name, bottom) + sized


def fatal(message, place="layer.cpp:2", **more):
    return glog(message, level="F", place=place, **more)


def died(log):
    return Run(log, status=1)


def blamed(text):
    log = read_log(text)
    return culprit_of(log, log.failures[0] if log.failures else None)


@pytest.mark.parametrize("date", ["1225", "20261225"])
def test_both_glog_prefixes(date):
    log = glog("fine", date=date) + fatal("Check failed: x", date=date)
    assert died(log).errors == ["layer.cpp:2] Check failed: x"]


def test_another_thread_may_log_anywhere_in_a_traceback():
    traceback = f"{TRACEBACK}odd: 7\n    and more\n"
    for place in range(len(traceback)):
        run = died(traceback[:place] + glog("Restarting data", thread=8) + traceback[place:])
        assert (run.errors, run.traceback) == (["odd: 7 and more"], traceback.strip())


@pytest.mark.parametrize("printed", ["ValueError: caught", "Check failed: x"])
def test_a_run_does_not_die_of_what_only_reads_like_an_error(printed):
    run = died(f"{printed}\n")
    assert run.errors == [] and [each.message for each in run.record.failures] == [printed]


def test_only_a_paste_is_tidied():
    message = "Could not load a\\_b&amp;\u2019.jpg"
    assert read_log(fatal(message)).failures[0].message == message
    assert read_pasted(fatal(message)).failures[0].message == "Could not load a_b&'.jpg"


def test_losses_in_every_spelling():
    log = glog("Iteration 0 (1 iter/s, 0s/1 iters), loss = 1e-05", "Iteration 1, loss = -nan")
    assert str(Run(log + "Iteration 2, loss = 3\n").losses) == "[1e-05, nan]"


def test_test_outputs_belong_to_their_validation():
    outputs = [f"    Test net output #{n}: top = {n}" for n in range(3)]
    testing = "Iteration {}, Testing net (#0)".format
    log = read_log(glog(testing(0), *outputs[:2], testing(5), outputs[2]))
    seen = [(each.iteration, each.outputs["top"]) for each in log.validations]
    assert seen == [(0, [0, 1]), (5, [2])]


@pytest.mark.parametrize(
    "announced", ["Creating layer act1", "Creating layer 'act1' of type 'ReLU6'"]
)
def test_a_layer_that_the_factory_refuses_is_the_one_being_set_up(announced):
    run = died(
        whole("conv1") + glog(announced) + fatal("Unknown layer type: X (known types: A, B)")
    )
    assert (run.layer, run.failure.known_types) == ("act1", ["A", "B"])


def test_the_layer_that_shares_is_blamed_and_not_the_owner():
    message = "owner_blob Cannot share param 'w' owned by layer 'a' with layer 'b'; shape mismatch."
    log = whole("a") + whole("b", "a") + fatal(message, "net.cpp:484")
    assert (died(log).layer, blamed(log)) == ("b", Culprit(layer="b"))


def test_a_check_before_a_layer_is_announced_does_not_blame_the_one_before():
    log = whole("a") + fatal("propagate_down param must be specified either 0 or", "net.cpp:80")
    assert (died(log).layer, blamed(log)) == (None, None)


def test_a_layer_that_dies_of_an_empty_input_is_not_at_fault():
    log = whole("data") + whole("pool", "data", "2 0 (0)") + begun("score", "pool")
    assert (died(log).layer, blamed(log)) == ("score", Culprit(layer="pool"))


def test_a_reading_thread_does_not_blame_the_layer_being_set_up():
    log = whole("data") + begun("conv", "data")
    assert blamed(log + fatal("boom")) == Culprit(layer="conv")
    assert blamed(log + fatal("boom", thread=8)) is None


def test_nets_are_the_users_own_with_their_shapes():
    inner = glog(NET) + whole("gate", "x") + glog("Network initialization done.")
    train = whole("data") + begun("lstm", "data") + inner + glog("Top shape: 4 (4)")
    test = glog("Creating test net (#1) specified by net file", NET) + 'name: "t"\n' + whole("data")
    nets = read_log(glog(NET) + train + test).nets
    assert [(net.test_number, net.echo) for net in nets] == [(None, []), (1, ['name: "t"'])]
    assert {each.name: each.shapes for each in nets[0].layers} == {"data": [(2, 3)], "lstm": [(4,)]}


@pytest.mark.parametrize("tag", ["[0]", "[1.0]", "(0)"])
def test_the_device_before_a_message_is_passed_over(tag):
    shown = f"    {tag} Iteration 3 (9.1 iter/s, 0.1s/1 iter), 0.5/2ep, loss = 0.25"
    rate = f"{tag} Iteration 3, lr = 0.05, m = 0"
    for log in (read_log(glog(shown, rate)), read_pasted(f"{shown}\n{rate}")):
        assert [each[:2] for each in (*log.trainings[0].losses, *log.rates)] == [
            (0.25, 3),
            (0.05, 3),
        ]


@pytest.mark.parametrize(
    "printed",
    [
        "AttributeError: no class\nFatal Python error: Aborted",
        """RuntimeError: <class 'TypeError'>: bad:   File "mine.py", line 3, in forward""",
    ],
)
def test_a_python_layers_error_with_no_traceback_before_it(printed):
    assert died(f"{printed}\n").errors == [" ".join(printed.splitlines()[0].split())]


def test_nvcaffe_spells_a_shape_its_own_way():
    made = glog("Creating layer 'a' of type 'Input'", "Created Layer a (0)", "a -> a")
    [layer] = read_log(made + glog("TRAIN Top shape for layer 0 'a' 2 3 (6)")).nets[0].layers
    assert (layer.type, layer.tops[0].shape) == ("Input", (2, 3))


@pytest.mark.parametrize(
    "message",
    ["Unknown bottom blob 'x' (layer 'a', bottom index 0)", "Unknown blob input x (at index 0)"],
)
def test_a_missing_blob_in_both_spellings(message):
    assert died(fatal(message)).failure.missing_blob == "x"


def test_a_parse_error_gives_its_line():
    log = "[libprotobuf ERROR a.cc:3] Error parsing text-format caffe.NetParameter: 18:9: No.\n"
    assert [error[:2] for error in read_log(log).parse_errors] == [(18, "No.")]
