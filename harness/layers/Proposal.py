from .record import define

_INPUTS = [("fraction", (1, 18, 3, 4)), ("data", (1, 36, 3, 4)), ("im_info", (1, 3))]
define("Proposal", "proposal_param", fork="PVANet", samples=[_INPUTS], known_by="feat_stride")
