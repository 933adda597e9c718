from .record import Setup, define

define("Silence", "", lambda *_: Setup(tops=0))(lambda x: [])
