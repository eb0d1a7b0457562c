"""Read an application's controls over AT-SPI, as a screen reader does."""

from dataclasses import dataclass

from jeepney import DBusAddress, MessageType, Properties, new_method_call

_ROOT = "/org/a11y/atspi/accessible/root"
_SHOWING = 1 << 25


@dataclass(frozen=True)
class Box:
    x: int
    y: int
    width: int
    height: int

    @property
    def centre(self) -> tuple[int, int]:
        return self.x + self.width // 2, self.y + self.height // 2


@dataclass(frozen=True)
class Control:
    name: str
    role: str
    box: Box


class _GoneError(Exception):
    pass


class ScreenReader:
    def __init__(self, bus) -> None:
        self._bus = bus

    def controls(self) -> list[Control]:
        """Every visible control of ctxdesk, in reading order."""
        found = []
        try:
            for application in self._children(("org.a11y.atspi.Registry", _ROOT)):
                if self._name(application) == "ctxdesk":
                    self._walk(application, found)
        except _GoneError:
            return []
        return found

    def _walk(self, parent, found) -> None:
        for node in self._children(parent):
            if self._call(node, "Accessible", "GetState")[0] & _SHOWING:
                box = Box(*self._call(node, "Component", "GetExtents", "u", (0,)))
                role = self._call(node, "Accessible", "GetRoleName")
                found.append(Control(self._name(node).replace("\u200b", ""), role, box))
                self._walk(node, found)

    def _children(self, node):
        return self._call(node, "Accessible", "GetChildren")

    def _name(self, node) -> str:
        return self._ask(Properties(DBusAddress(node[1], node[0], "org.a11y.atspi.Accessible")).get("Name"))[1]

    def _call(self, node, interface, method, *arguments):
        return self._ask(
            new_method_call(DBusAddress(node[1], node[0], f"org.a11y.atspi.{interface}"), method, *arguments)
        )

    def _ask(self, message):
        reply = self._bus.send_and_get_reply(message, timeout=60)
        if reply.header.message_type == MessageType.error:
            raise _GoneError
        return reply.body[0]
