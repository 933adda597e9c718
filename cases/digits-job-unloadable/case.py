"""Not a failure of Caffe, but reported beside them, so `diagnose` must know it."""

import re

from caffe_faults import Fault, Recorded, Sign, Source
from caffe_faults.observed.installation import UnsavedJob

fault = Fault(
    id="digits-job-unloadable",
    title="DIGITS cannot load a job that it never saved",
    family="environment",
    source=Source(
        'NVIDIA forums, "ERROR: Cannot create cuDNN handle. cuDNN won\'t be available", April 2018'
    ),
    record=Recorded("unsaved job"),
    culprit=re.compile(r"'(?P<file>[^']*)/status\.pickle'"),
    signs=[Sign(UnsavedJob)],
    not_run="a fault of DIGITS, not of Caffe: it is declared so that `diagnose` can explain it",
)
