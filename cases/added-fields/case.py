"""What a fork adds to Caffe's own layers and solver, varied and recorded: docs/parity.md."""

from caffe_faults import Check
from caffe_faults.parity import added

check = Check(id="added-fields", title="Fields that a fork adds to Caffe's layers and solver")
check.cases_for(added.variants)(added.check_group)
