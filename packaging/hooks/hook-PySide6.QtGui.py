"""PyInstaller's own hook, with only the plugins that ctxdesk uses. Each of the others would bring more of Qt."""

from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

USED = {
    "platforms": ("qcocoa", "qoffscreen", "qwayland", "qwindows", "qxcb"),
    "platforminputcontexts": ("composeplatforminputcontextplugin", "ibusplatforminputcontextplugin"),
    "platformthemes": ("qgtk3", "qxdgdesktopportal"),
    "wayland-decoration-client": ("bradient",),
    "wayland-shell-integration": ("xdg-shell",),
}

hiddenimports, _plugins, datas = add_qt6_dependencies(__file__)
binaries = [
    (source, folder)
    for source, folder in _plugins
    if Path(source).stem.removeprefix("lib") in USED.get(Path(folder).name, ())
]
