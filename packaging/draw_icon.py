"""Draw resources/icons/ctxdesk.png, the application's icon, with the tray's own code."""

from ctxdesk.places import RESOURCES
from ctxdesk.ui.icon import EMBLEM, draw_ring

if __name__ == "__main__":
    draw_ring(EMBLEM, 512).save(str(RESOURCES / "icons" / "ctxdesk.png"))
