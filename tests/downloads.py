"""The programs that tests use, from conda-forge, so that the machine needs only Python."""

import os
from contextlib import contextmanager

from caffe_faults.builds.conda_forge import Environment, ensure_environment
from caffe_faults.builds.recipe.conda_toolchain import ensure_conda_toolchain

PROGRAMS = ("cmake", "git", "make", "patch")
_TOOLS = Environment("test-tools", specs=PROGRAMS)
# Its package expects the system to have the libraries of a desktop.
_FIREFOX = Environment(
    "firefox",
    specs=("firefox 157.*", "gtk3", "alsa-lib", "dbus", "xorg-libxcomposite", "xorg-libxrandr"),
)


def compiler():
    """The start of a command, for the g++ that the tests' builds are made with."""
    toolchain = ensure_conda_toolchain(offline=False)
    return [toolchain.compiler, *toolchain.search_flags]


def nvcc():
    environment = Environment("nvcc", specs=("cuda-nvcc-impl 12.6.*",))
    return ensure_environment(environment, offline=False) / "bin" / "nvcc"


def link_programs(folder):
    prefix = ensure_environment(_TOOLS, offline=False)
    for name in PROGRAMS:
        (folder / name).symlink_to(prefix / "bin" / name)


@contextmanager
def firefox(home):
    from playwright.sync_api import sync_playwright

    prefix = ensure_environment(_FIREFOX, offline=False)
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(
            channel="moz-firefox",  # Mozilla's own, and not Playwright's patched one
            executable_path=prefix / "bin" / "FirefoxApp" / "firefox",
            env=os.environ | {"HOME": str(home), "LD_LIBRARY_PATH": str(prefix / "lib")},
            # It would call home, and ask for an icon.
            firefox_user_prefs={"network.dns.disabled": True, "browser.chrome.site_icons": False},
        )
