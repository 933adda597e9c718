"""Seeded random nets, held to a float64 definition of each layer and solver: docs/generated.md."""

from caffe_faults import Check
from caffe_faults.parity import generated

check = Check(id="generated", title="Generated nets compute what their layers are defined to")
check.cases_for(generated.variants)(generated.check_family)
