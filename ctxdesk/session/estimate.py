"""DSH's own size estimates: four UTF-16 units to a token, and four tokens for each wrapper."""

from ctxdesk.logs.events import Block, Opaque, Reasoning, Text, ToolCallBlock, ToolResultBlock
from ctxdesk.logs.irregular import utf16_length

WRAPPER = 4


def text_tokens(units: int) -> int:
    return WRAPPER + (units + 3 >> 2)


def size_of(blocks: list[Block]) -> tuple[int, int]:
    """The tokens and the characters of a message with these blocks."""
    tokens, characters = WRAPPER, 0
    for block in blocks:
        if type(block) is Text or type(block) is Reasoning:
            units = utf16_length(block.text)
            tokens += WRAPPER + (units + 3 >> 2)
        elif type(block) is ToolCallBlock:
            name, arguments = utf16_length(block.name), utf16_length(block.arguments)
            units = name + arguments
            tokens += WRAPPER + (name + 3 >> 2) + (arguments + 3 >> 2)
        elif type(block) is ToolResultBlock:
            inner, units = size_of(block.content)
            tokens += inner
        else:
            assert type(block) is Opaque
            units = block.units
            tokens += text_tokens(units)
        characters += units
    return tokens, characters


def system_size_of(blocks: list[Block]) -> tuple[int, int]:
    """A system message is priced as one text."""
    characters = size_of(blocks)[1]
    return (text_tokens(characters) if blocks else 0), characters
