"""Caffe's own GPU code and cuDNN's are two engines behind the same layer types."""

from typing import Any

from ..layers import messages, record_of


def with_caffe_engine(net: Any) -> Any:
    """A copy of a NetParameter in which no layer is left to choose cuDNN."""
    copy = type(net)()
    copy.CopyFrom(net)
    for layer in copy.layer:
        own = record_of(layer).params
        for field in messages(layer):
            engine = field.message_type.fields_by_name.get("engine")
            if engine and (field.name in own or layer.HasField(field.name)):
                getattr(layer, field.name).engine = engine.enum_type.values_by_name["CAFFE"].number
    return copy
