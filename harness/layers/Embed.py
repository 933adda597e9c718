from .record import EMBEDDED, Array, Draw, Setup, Shape, Value, define, weight


def _embeds(draw: Draw, shape: Shape) -> Setup:
    outputs, settings = draw.between(1, 3), draw.some(bias_term=(False, True))
    weights = [weight(EMBEDDED, outputs), *[weight(outputs)] * settings.get("bias_term", True)]
    return Setup(settings | {"num_output": outputs, "input_dim": EMBEDDED}, weights=weights)


@define("Embed", "embed_param", _embeds, first="label", axes=(1, 4), labels=(0, "index"))
def embed(indices: Array, table: Array, bias: Array = 0, **_: Value) -> Array:
    return table[indices.astype(int)] + bias
