"""The target's own caffe.proto, as message classes on the controller."""

from typing import Any

from google.protobuf import descriptor_pool, message_factory


def is_repeated(field: Any) -> bool:
    return isinstance(field.default_value, list)


def as_list(field: Any, value: Any) -> Any:
    return value if is_repeated(field) else [value]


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

    def records(self, name: str | None = None) -> list[Any]:
        """What a database may hold: the named message, else those that wrap a Datum, and Datum."""
        messages = self._file.message_types_by_name
        wrappers = [
            each.name
            for each in messages.values()
            if any(f.message_type and f.message_type.name == "Datum" for f in each.fields)
        ]
        return list(
            map(self.message, [name] if name and name in messages else [*wrappers, "Datum"])
        )
