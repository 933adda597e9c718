from .record import define

define("MemoryData", "memory_data_param", role="memory")
