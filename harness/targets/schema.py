"""The target's own caffe.proto, as message classes on the controller."""

from typing import Any

from google.protobuf import descriptor_pool, message_factory


class Schema:
    def __init__(self, serialized_descriptor: bytes) -> None:
        self._pool = descriptor_pool.DescriptorPool()
        self._file = self._pool.AddSerializedFile(serialized_descriptor)

    def message(self, name: str) -> Any:
        """The class of a message, such as "Datum" or "NetParameter"."""
        return message_factory.GetMessageClass(self._file.message_types_by_name[name])

    def has_field(self, path: str) -> bool:
        """Whether it has a field such as "SolverParameter.iter_size"."""
        message, _, field = path.partition(".")
        descriptor = self._file.message_types_by_name.get(message)
        return descriptor is not None and field in descriptor.fields_by_name

    def record_type(self, layer_type: str) -> Any:
        """The class of a fork's own record that wraps a Datum, if it is named after the layer."""
        stem = layer_type.removesuffix("Data").lower()
        for name, message in self._file.message_types_by_name.items():
            wraps = any(f.message_type and f.message_type.name == "Datum" for f in message.fields)
            own = name.lower().removesuffix("datum").removesuffix("record")
            if wraps and stem and own and (own.startswith(stem) or stem.startswith(own)):
                return self.message(name)
        return None
