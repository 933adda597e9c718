"""Caffe's own GPU code and cuDNN's are two engines behind the same layer types."""

from typing import Any

from ..layers import own_messages


def with_caffe_engine(net: Any) -> Any:
    """A copy of a NetParameter in which no layer is left to choose cuDNN."""
    copy = type(net)()
    copy.CopyFrom(net)
    for layer in copy.layer:
        for field in own_messages(layer):
            if engine := field.message_type.fields_by_name.get("engine"):
                getattr(layer, field.name).engine = engine.enum_type.values_by_name["CAFFE"].number
    return copy
