"""Fake secrets, assembled at run time so that no scanner takes this repository for a leak."""

import random
import re
import string

_ALPHABETS = {
    "hex": "0123456789abcdef",
    "digits": string.digits,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "mixed": string.ascii_letters + string.digits,
}
_WORDS = ("marmalade", "tangerine", "porcupine", "snowdrop", "bluewhale", "firefly", "hazelnut", "kingfisher")


def fill(template: str, seed: object = "") -> str:
    """Replace `{word}`, `{password}` and the likes of `{hex32}`. The same template and seed give the same text."""
    chance = random.Random(f"{template}{seed}")

    def made(field: re.Match[str]) -> str:
        if field[1] == "word":
            return chance.choice(_WORDS)
        if field[1] == "password":
            return f"{chance.choice(_WORDS).title()}{chance.choice('!@#_')}{chance.randrange(10, 9999)}"
        return "".join(chance.choices(_ALPHABETS[field[1]], k=int(field[2])))

    return re.sub(rf"\{{(word|password|{'|'.join(_ALPHABETS)})(\d*)\}}", made, template)


def shows(text: str, secret: str) -> bool:
    """Whether any eight characters in a row of the secret, or all of a shorter one, are in the text."""
    return any(secret[at : at + 8] in text for at in range(max(1, len(secret) - 7)))
