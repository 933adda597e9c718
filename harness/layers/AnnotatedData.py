from .record import define

define(
    "AnnotatedData",
    "data_param annotated_data_param",
    fork="SSD",
    role="data",
    reads="database",
    datum="AnnotatedDatum",
    prefetches=True,
)
