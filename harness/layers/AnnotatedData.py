from .record import define_reader

define_reader(
    "AnnotatedData",
    "data_param annotated_data_param",
    fork="SSD",
    reads="database",
    datum="AnnotatedDatum",
    box_classes=("group_label", "label", "labels"),
)
